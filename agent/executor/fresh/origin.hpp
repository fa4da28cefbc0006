#pragma once

#include "agent/expression/value.hpp"

namespace stoker::executor::fresh {

// Whose code a job runs.
enum class Origin : std::uint8_t {
  repository,
  // The repository's workflow, as for pull_request_target, which may check out the fork's code. It
  // leaves nothing in what lasts.
  triggered_by_fork,
  fork,
};

Origin origin_of(const Value& github);

}  // namespace stoker::executor::fresh
