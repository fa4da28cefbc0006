// Running a stage again after it has been held.

#include <algorithm>
#include <utility>

#include "agent/worker/step/step_runner.hpp"

namespace stoker::worker {
namespace {

// All that a try of a step can leave for later steps, as it was before.
class BeforeTry {
 public:
  BeforeTry(JobState state, const ActiveStep& step)
      : state_(std::move(state)),
        post_stages_(step.frame->post_stages->size()),
        log_(step.log.begin_try()) {}

  void restore(JobState& state, const ActiveStep& step) const {
    state.environment = state_.environment;
    state.added_paths = state_.added_paths;
    state.matchers = state_.matchers;
    state.shell_hooks = state_.shell_hooks;

    // Only its own, since actions in the background have gone on meanwhile.
    const auto prefix = step.id_path() + "/";
    const auto is_own = [&](const std::string& action) {
      return (action + "/").starts_with(prefix);
    };
    std::erase_if(state.begun_actions, [&](const std::string& action) {
      return is_own(action) && !state_.begun_actions.contains(action);
    });
    std::erase_if(state.action_states, [&](const auto& entry) { return is_own(entry.first); });
    state.action_states.insert(state_.action_states.begin(), state_.action_states.end());

    step.frame->post_stages->resize(post_stages_);
    if (step.stage == Stage::main) step.frame->steps->erase(step.definition.id);
    step.log.forget_try(log_);
  }

 private:
  JobState state_;
  std::size_t post_stages_;
  StepLog::Checkpoint log_;
};

}  // namespace

// Not if the job has failed already, or a composite action around the step may fail.
Task<bool> StepRunner::would_fail_job(const ActiveStep& step) {
  if (state_.failed || has_let_failure_stand_) co_return false;
  const auto open = open_;
  for (auto* outer : open) {
    // A step in the background may have ended meanwhile.
    if (std::ranges::count(open_, outer) == 0 || &outer->log != &step.log) continue;
    const auto excused = co_await excuse_of(*outer);
    if (excused && excused->truthy()) co_return false;
  }
  co_return !cancellation_.requested();
}

Task<std::optional<Step>> StepRunner::hold(const ActiveStep& step, Deadline began) {
  for (auto* other : open_) other->stop.pause();
  auto release = co_await holder_->hold(step, began);
  for (auto* other : open_) {
    other->stop.resume(release.uncounted);
    put_off(other->frame->deadline, release.uncounted);
  }
  put_off(step.frame->deadline, release.uncounted);
  has_let_failure_stand_ = !release.retry;
  co_return std::move(release.retry);
}

Task<StepRunner::Ended> StepRunner::run_tries(std::shared_ptr<Frame> frame, Step definition,
                                              Stage stage, StepLog& log, const StepWork& work) {
  const bool may_hold = holder_ != nullptr && !(frame->background && stage == Stage::main);
  while (true) {
    const auto step = make(frame, std::move(definition), stage, log);
    std::optional<BeforeTry> before;
    if (may_hold) before.emplace(state_, *step);
    const auto began = Clock::now();
    const auto conclusion = co_await run(*step, work);
    const Ended ended{conclusion, step->decision == ActiveStep::Decision::faulty};
    if (!before || conclusion != Conclusion::failure) co_return ended;

    const bool is_fatal = co_await would_fail_job(*step);
    if (!is_fatal) co_return ended;
    auto retry = co_await hold(*step, began);
    if (!retry) co_return ended;
    before->restore(state_, *step);
    definition = std::move(*retry);
  }
}

}  // namespace stoker::worker
