#pragma once

#include <map>

#include "agent/worker/actions/action_library.hpp"
#include "agent/worker/step/step_runner.hpp"

namespace stoker::worker {

class CompositeActions {
 public:
  // `work` is that of a `run:` or `uses:` step.
  CompositeActions(ActionLibrary& library, StepRunner& runner, StepWork work)
      : library_(library), runner_(runner), work_(std::move(work)) {}

  // Runs its steps, for the stage that `step` is in. Each stage evaluates the inputs anew.
  Task<Result<Conclusion>> run(ActiveStep& step, const LoadedAction& action);
  // Known once the pre or main stage has run.
  [[nodiscard]] bool has_post_stage(const ActiveStep& step) const;

 private:
  // What the stages of one use of an action share.
  struct Use {
    std::shared_ptr<Object> steps = std::make_shared<Object>();
    std::vector<PostStage> post_stages;
    std::optional<std::size_t> left_by_pre_stage;  // Of those, once the main one has begun.
    Strings step_ids;
    bool uses_local_action = false;
  };
  struct InnerStage {
    Step definition;
    StepWork work;
  };

  [[nodiscard]] std::vector<InnerStage> stages_of(Stage stage, const Use& use,
                                                  const LoadedAction& action) const;
  Task<Conclusion> run_stages(ActiveStep& step, std::shared_ptr<Frame> frame,
                              const std::vector<InnerStage>& stages);

  ActionLibrary& library_;
  StepRunner& runner_;
  StepWork work_;
  std::map<std::string, Use> uses_;  // By the path of step ids.
};

}  // namespace stoker::worker
