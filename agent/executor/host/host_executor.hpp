#pragma once

#include "agent/executor/executor.hpp"

namespace stoker::executor {

// Runs programs on the machine that this process sees. It has no containers, and refuses a job
// that asks for one. `grace` is what a program gets to end after a stop.
std::unique_ptr<Executor> make_host_executor(EventLoop& loop, Duration grace);

}  // namespace stoker::executor
