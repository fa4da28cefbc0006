#pragma once

#include "agent/executor/executor.hpp"
#include "agent/worker/step/active_step.hpp"

namespace stoker::worker {

// Starts a program, which must heed the step's stop token.
using Execution = std::function<Task<Result<executor::Exit>>(const platform::OutputHandler&)>;

// Runs steps' programs within the operator's limits on output. Each call gives the exit code, or
// an error if the step was stopped.
class StepPrograms {
 public:
  StepPrograms(EventLoop& loop, const WorkerSettings& settings, const Environment& runners,
               executor::Executor& executor, JobState& state, const JobContexts& contexts)
      : loop_(loop),
        settings_(settings),
        runners_(runners),
        executor_(executor),
        state_(state),
        contexts_(contexts) {}

  [[nodiscard]] executor::Executor& executor() const { return executor_; }
  // What a step's variables are added to, where the executor runs it.
  [[nodiscard]] const Environment& base_environment() const;
  // Where shells and tools are looked for. A PATH set through `env` does not count.
  [[nodiscard]] std::string search_path() const {
    return runners_.search_path_after(state_.added_paths);
  }

  // With its output going through commands and matchers into the log.
  Task<Result<int>> run(ActiveStep& step, const platform::Command& command);
  // The same for one that the caller starts, and that knows this machine's folders by `paths`.
  Task<Result<int>> run(ActiveStep& step, const Execution& execution,
                        const executor::PathMap& paths);
  // With its output going only to `on_output`.
  Task<Result<int>> supervise(StepStop& stop, StepLog& log, const Execution& execution,
                              const platform::OutputHandler& on_output);

 private:
  EventLoop& loop_;
  const WorkerSettings& settings_;
  const Environment& runners_;
  executor::Executor& executor_;
  JobState& state_;
  const JobContexts& contexts_;
};

}  // namespace stoker::worker
