#pragma once

#include "agent/source/program_runner.hpp"
#include "agent/worker/running_step.hpp"

namespace stoker::worker {

// Runs a built-in action's tools as a part of its step: logged, and ended with it.
class StepTools final : public source::ProgramRunner {
 public:
  explicit StepTools(RunningStep& step) : step_(step) {}

  [[nodiscard]] std::optional<Path> find(std::string_view program) const override;
  void say(std::string_view line) override { step_.log.info(line); }

 private:
  Task<Result<int>> execute(platform::Command command, bool quiet,
                            const platform::OutputHandler& on_output) override;

  RunningStep& step_;
};

}  // namespace stoker::worker
