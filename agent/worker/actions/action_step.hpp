#pragma once

#include "agent/worker/actions/action_library.hpp"
#include "agent/worker/actions/builtin_action.hpp"
#include "agent/worker/actions/composite_action.hpp"
#include "agent/worker/actions/node_action.hpp"
#include "agent/worker/step/step_runner.hpp"

namespace stoker::worker {

// Gives a workflow's steps their work: a script, or an action of any kind.
class StepWorks {
 public:
  StepWorks(const Job& job, const JobState& state, const Supplies& supplies, StepRunner& runner,
            ActionLibrary& library, BuiltinActions& builtins)
      : job_(job),
        state_(state),
        supplies_(supplies),
        library_(library),
        builtins_(builtins),
        node_actions_(job, supplies),
        composite_actions_(library, runner, work()) {}

  // For the pre or main stage of a `run:` or `uses:` step.
  StepWork work();

 private:
  Task<Result<Conclusion>> run_action(ActiveStep& step);
  // For any stage of an action that is not built in.
  Task<Result<Conclusion>> load_and_run(ActiveStep& step);
  void leave_post_stage(ActiveStep& step, const Template& condition);

  const Job& job_;
  const JobState& state_;
  const Supplies& supplies_;
  ActionLibrary& library_;
  BuiltinActions& builtins_;
  NodeActions node_actions_;
  CompositeActions composite_actions_;
};

}  // namespace stoker::worker
