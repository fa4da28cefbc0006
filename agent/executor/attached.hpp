#pragma once

#include "agent/executor/process.hpp"

namespace stoker::executor {

// Runs a program on this machine for the command's `user`. A stop hangs up on it, and kills it if
// it stays. What it has left in the background lives on.
Task<Result<Exit>> run_attached(EventLoop& loop, const platform::Command& command,
                                const platform::OutputHandler& on_output, StopToken& stop);

}  // namespace stoker::executor
