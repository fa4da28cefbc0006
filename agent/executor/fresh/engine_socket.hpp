#pragma once

#include "agent/executor/environment.hpp"

namespace stoker::executor::fresh {

inline constexpr std::string_view kUsualEngineSocket = "/run/docker.sock";

// The one that the runner's "docker" would use, if this account may.
std::optional<Path> engine_socket(const Environment& runners);

}  // namespace stoker::executor::fresh
