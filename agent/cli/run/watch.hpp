#pragma once

#include <functional>

#include "agent/cli/command.hpp"
#include "common/async/task.hpp"

namespace stoker::cli {

// Calls `run` now, and again whenever a file of the project has changed that git does not ignore,
// until Ctrl-C. Gives the last exit code. Only the first call's error ends it.
Result<int> run_and_watch(const Arguments& arguments, EventLoop& loop,
                          const std::function<Result<int>()>& run);

}  // namespace stoker::cli
