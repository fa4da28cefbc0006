#pragma once

#include <list>

#include "agent/worker/step/step_runner.hpp"
#include "common/async/task_group.hpp"

namespace stoker::worker {

// The steps that run beside the job's main line, and the steps that wait for or cancel them.
class BackgroundSteps {
 public:
  using OnFailure = std::function<void(const StepLog&)>;

  // `on_failure` hears of each that has failed, once a step has covered it or the job has ended.
  BackgroundSteps(EventLoop& loop, const WorkOrder& order, StepRunner& runner, OnFailure on_failure)
      : order_(order), runner_(runner), on_failure_(std::move(on_failure)), tasks_(loop) {}

  // Settles the step's `env` and `if` now, and ends its log when it has run. Gives what that means
  // for the job so far. `log`, `work` and the frame's post stages must last until finish().
  Task<Conclusion> start(const Frame& frame, const Step& step, StepLog& log, const StepWork& work);
  // The work of a wait, wait-all or cancel step.
  Task<Result<Conclusion>> control(ActiveStep& step);
  // Waits for all. A failure if one has failed, whichever step covered it.
  Task<Conclusion> finish();

 private:
  struct Entry {
    std::unique_ptr<ActiveStep> running;
    std::optional<Conclusion> conclusion;
    bool is_covered = false;
  };

  Task<> run(Entry& entry, const StepWork& work);
  [[nodiscard]] Entry* entry_for(std::string_view id);
  [[nodiscard]] std::vector<Entry*> targets_of(const Step& control, Strings& step_names);
  Task<> wait_for(const std::vector<Entry*>& entries, Deadline deadline);
  void cover(Entry& entry);

  const WorkOrder& order_;
  StepRunner& runner_;
  OnFailure on_failure_;
  Notifier changed_;
  TaskGroup tasks_;
  std::list<Entry> entries_;
  std::size_t busy_ = 0;
};

// A step that waits for the background steps that no step of `steps` covers, if there are any.
std::optional<Step> closing_wait_for(const std::vector<Step>& steps);

}  // namespace stoker::worker
