#include "agent/worker/step/active_step.hpp"

namespace stoker::worker {
namespace {

// As under the official runner, the steps inside a background composite action act at once.
HeldBack* held_back_in(const Frame& frame, Stage stage) {
  const bool holds_back = stage == Stage::main && !frame.is_composite() && frame.background;
  return holds_back ? &frame.background->held_back : nullptr;
}

}  // namespace

ActiveStep::ActiveStep(EventLoop& loop, const JobView& job, JobState& state, JobFolders& folders,
                       std::shared_ptr<Frame> enclosing, Step step, Stage which, StepLog& step_log)
    : frame(std::move(enclosing)),
      definition(std::move(step)),
      stage(which),
      log(step_log),
      places(folders.places()),
      spare_room(folders.spare_room()),
      files(places),
      view(job, *frame, definition, which, files),
      effects(state, held_back_in(*frame, which), definition.uses.empty() ? "" : id_path()),
      stop(loop) {}

void ActiveStep::leave_post_stage(const Template& condition, StepWork work) const {
  PostStage post{frame, definition, std::move(work)};
  post.definition.condition = condition;
  frame->post_stages->push_back(std::move(post));
}

}  // namespace stoker::worker
