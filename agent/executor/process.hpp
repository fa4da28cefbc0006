#pragma once

#include <array>

#include "common/async/stop_token.hpp"
#include "platform/process.hpp"

namespace stoker::executor {

struct Exit {
  std::optional<int> code;  // None if it was stopped.
  platform::Usage usage;
  bool leaves_output_open = false;  // What comes through it later is discarded.
};

struct StopStage {
  platform::Urgency urgency;
  Duration grace;  // Before the next.
};
std::array<StopStage, 3> stop_stages(Duration grace);

// Runs a program on this machine. After a stop, it and all that it started are gone when this
// returns: they are interrupted, and have `grace` to end by themselves.
Task<Result<Exit>> run_process(EventLoop& loop, const platform::Command& command,
                               const platform::OutputHandler& on_output, StopToken& stop,
                               Duration grace);

// For work that ended because it was asked to.
Error was_stopped();

}  // namespace stoker::executor
