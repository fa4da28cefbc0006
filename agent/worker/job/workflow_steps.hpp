#pragma once

#include "agent/worker/actions/action_library.hpp"
#include "agent/worker/job/background_steps.hpp"
#include "agent/worker/job/step_order.hpp"

namespace stoker::worker {

// The stages of a workflow's own steps. It runs the one that a turn names.
class WorkflowSteps {
 public:
  // `work` is that of a `run:` or `uses:` step.
  WorkflowSteps(const Job& job, JobLog& log, StepRunner& runner, StepWork work,
                BackgroundSteps& background, BackgroundSteps::OnFailure on_failure);

  // Once the actions are fetched. Gives Progress::stages.
  std::vector<std::size_t> plan(const ActionLibrary& library);
  // In the journal, for a server to list.
  void announce(const Turn& turn);

  Task<EndedTurn> run_stage(Turn turn);
  Task<EndedTurn> end_background(Turn turn);
  Task<EndedTurn> run_post_stages(Turn turn);

  // `steps`, and `github` as the last step has left it.
  [[nodiscard]] Object contexts(const Value& github) const;

 private:
  struct PlannedStage {
    std::size_t step;
    Stage stage;
    Step definition;
    // Once it has begun.
    std::unique_ptr<StepLog> log;
    std::vector<PostStage> post_stages;

    [[nodiscard]] std::string name() const;
    [[nodiscard]] bool is_background() const {
      return stage == Stage::main && definition.is_background;
    }
  };

  void end(StepLog& log, Conclusion conclusion);

  const Job& job_;
  JobLog& log_;
  StepRunner& runner_;
  StepWork work_;
  BackgroundSteps& background_;
  BackgroundSteps::OnFailure on_failure_;
  std::shared_ptr<Frame> frame_ = std::make_shared<Frame>();
  std::vector<PlannedStage> stages_;
  std::string last_action_;  // The id of the last step that was reached, even if it was skipped.
};

}  // namespace stoker::worker
