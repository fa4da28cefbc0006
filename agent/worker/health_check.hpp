#pragma once

#include "common/result.hpp"

namespace stoker::worker {

// The whole life of a worker that runs the health hook, which is the start hook of the order on its
// standard input. Gives the exit code. Unless that is 0, one line on standard error says why.
Result<int> check_health();

}  // namespace stoker::worker
