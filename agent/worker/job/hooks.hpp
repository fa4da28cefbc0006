#pragma once

#include "agent/worker/job/hook_runner.hpp"
#include "agent/worker/step/step_runner.hpp"
#include "agent/worker/step/step_tools.hpp"

namespace stoker::worker {

// Runs the operator's hooks as steps of a job.
class HookSteps {
 public:
  HookSteps(HookRunner& hooks, StepRunner& runner, const Supplies& supplies, const JobState& state)
      : hooks_(hooks), runner_(runner), supplies_(supplies), state_(state) {}

  Task<Conclusion> run(Hook hook, StepLog& log);

 private:
  Task<Result<Conclusion>> run_script_of(Hook hook, ActiveStep& step);

  HookRunner& hooks_;
  StepRunner& runner_;
  const Supplies& supplies_;
  const JobState& state_;
};

}  // namespace stoker::worker
