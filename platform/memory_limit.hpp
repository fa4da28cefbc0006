#pragma once

#include <cstdint>
#include <string_view>

#include "common/result.hpp"

// A limit for each job's memory: a cgroup beside the daemon's on Linux, and a Job Object on
// Windows.
namespace stoker::platform {

// For the daemon. The first changes nothing.
Result<> check_memory_limits();
Result<> prepare_memory_limits();
// Removes what ended jobs have left of theirs.
void tidy_memory_limits();

// For a worker: it and all that it starts share the limit.
Result<> limit_own_memory(std::string_view job, std::uint64_t bytes);

}  // namespace stoker::platform
