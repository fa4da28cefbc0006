#pragma once

#include "agent/cli/command.hpp"

namespace stoker::cli {

// Returns when the new daemon serves. Where the old one cannot become it, `start` is called once
// that has gone.
Result<int> reload_daemon(const Path& directory, const std::function<Result<>()>& start);

}  // namespace stoker::cli
