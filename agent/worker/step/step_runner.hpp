#pragma once

#include "agent/job/step_names.hpp"
#include "agent/worker/state/job_folders.hpp"
#include "agent/worker/step/active_step.hpp"
#include "agent/worker/step/step_holder.hpp"

namespace stoker::worker {

// Takes a stage through its life: env, name, condition, time limit, the work, the command files and
// continue-on-error. What the work is, it does not know.
class StepRunner {
 public:
  StepRunner(EventLoop& loop, JobView job, JobState& state, JobFolders& folders,
             Cancellation& cancellation)
      : loop_(loop), job_(job), state_(state), folders_(folders), cancellation_(cancellation) {}

  [[nodiscard]] std::unique_ptr<ActiveStep> make(std::shared_ptr<Frame> frame, Step definition,
                                                 Stage stage, StepLog& log) const;
  // For the runner's own work, which is due while all has gone well.
  [[nodiscard]] std::unique_ptr<ActiveStep> make_own(Stage stage, StepLog& log) const;

  struct Ended {
    Conclusion conclusion;
    bool is_faulty;  // In its `env` or `if`.
  };

  // For a stage of the workflow's. If it would fail the job and there is a holder, it is held, and
  // run again for as long as the user asks for that.
  Task<Ended> run_tries(std::shared_ptr<Frame> frame, Step definition, Stage stage, StepLog& log,
                        const StepWork& work);
  void hold_failures_with(StepHolder& holder) { holder_ = &holder; }

  // One try.
  Task<Conclusion> run(ActiveStep& step, const StepWork& work);
  // Its two halves. The first gives nothing if the stage is due, and the second must then follow.
  Task<std::optional<Conclusion>> settle_without_running(ActiveStep& step);
  Task<Conclusion> run_due(ActiveStep& step, const StepWork& work);

  [[nodiscard]] bool is_job_cancelled() const { return cancellation_.requested(); }
  // Logs why the job was cancelled, if it was and that has not been done.
  void announce_cancellation(StepLog& log);

 private:
  void heed_cancellation(ActiveStep& step);
  Task<Result<bool>> condition_holds(ActiveStep& step);
  Task<Result<bool>> is_due(ActiveStep& step);
  Task<Conclusion> perform(ActiveStep& step, const StepWork& work);
  Task<Result<Value>> excuse_of(ActiveStep& step);
  Task<bool> is_excused(ActiveStep& step);
  Task<bool> would_fail_job(const ActiveStep& step);
  Task<std::optional<Step>> hold(const ActiveStep& step, Deadline began);

  EventLoop& loop_;
  JobView job_;
  JobState& state_;
  JobFolders& folders_;
  Cancellation& cancellation_;
  bool is_cancellation_announced_ = false;
  StepHolder* holder_ = nullptr;
  std::vector<ActiveStep*> open_;  // Those whose work is under way.
  bool has_let_failure_stand_ = false;
};

}  // namespace stoker::worker
