#pragma once

#include <list>

#include "agent/worker/step/running_step.hpp"
#include "common/async/task_group.hpp"

namespace stoker::worker {

// The steps that run beside the job's main line, and the steps that wait for or cancel them.
class BackgroundSteps {
 public:
  // `on_failure` hears of each that has failed, once a step has covered it or the job has ended.
  BackgroundSteps(RunningJob& job, std::function<void(const StepLog&)> on_failure)
      : job_(job), on_failure_(std::move(on_failure)), tasks_(job.loop) {}

  // Settles the step's `env` and `if` now, and ends its log when it has run. `log` and
  // `post_stages` must last until finish().
  void start(const Frame& frame, const Step& step, StepLog& log,
             std::vector<PostStage>& post_stages);
  // The work of a wait, wait-all or cancel step.
  Task<Result<Conclusion>> control(RunningStep& step);
  // Waits for all. False if one has failed, whichever step covered it.
  Task<bool> finish();

 private:
  struct Entry {
    std::unique_ptr<RunningStep> running;
    std::optional<Conclusion> conclusion;
    bool is_covered = false;
  };

  Task<> run(Entry& entry);
  void end(Entry& entry, Conclusion conclusion);
  [[nodiscard]] std::vector<Entry*> targets_of(const Step& control);
  Task<> wait_for(const std::vector<Entry*>& entries, Deadline deadline);
  Conclusion cover(Entry& entry);

  RunningJob& job_;
  std::function<void(const StepLog&)> on_failure_;
  TaskGroup tasks_;
  std::list<Entry> entries_;
  std::size_t busy_ = 0;
};

// A step that waits for the background steps that no step of `steps` covers, if there are any.
std::optional<Step> closing_wait_for(const std::vector<Step>& steps);

}  // namespace stoker::worker
