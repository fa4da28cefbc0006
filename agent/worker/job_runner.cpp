#include "agent/worker/job_runner.hpp"

#include <algorithm>

#include "agent/worker/hooks.hpp"
#include "agent/worker/job_completion.hpp"
#include "agent/worker/job_setup.hpp"
#include "agent/worker/orphans.hpp"
#include "agent/worker/step_runner.hpp"

namespace stoker::worker {
namespace {

struct PostStep {
  std::string name;
  int number;
  std::vector<PostStage> stages;
};

class JobRunner {
 public:
  explicit JobRunner(RunningJob& job) : job_(job) {
    frame_->file = job.order.job.file;
    register_secrets(job);
  }

  Task<JobResult> run() {
    if (set_up()) {
      const auto gate = co_await run_hook_step(Hook::job_started);
      // If the operator's hook objects, not even an always() step may run.
      const bool admitted = gate != Conclusion::failure;
      co_await run_main_steps(admitted);
      co_await run_post_steps();
      co_await run_hook_step(Hook::job_completed);
      co_await complete(admitted);
    }
    co_return finish();
  }

  Task<JobResult> clean_up(const journal::Transcript& so_far) {
    bool hook_is_due = false;
    for (const auto& step : so_far.steps) {
      last_number_ = std::max(last_number_, step.number);
      if (!step.conclusion)
        job_.journal.record(journal::StepEnded{step.number, step.name, Conclusion::failure});
      // As in any job, the hook is owed once set-up has succeeded, and runs once.
      if (step.number == 1) hook_is_due = step.conclusion == Conclusion::success;
      if (step.name == step_name_of(Hook::job_completed)) hook_is_due = false;
    }
    auto log = begin("Recover job");
    log.error(job_.order.cause_of_death);
    result_.reason = job_.order.cause_of_death;
    const auto prepared = job_.prepare();
    if (!prepared) log.error(prepared.error());
    co_await end_orphans(job_, log);
    end(log, Conclusion::failure);
    if (prepared && hook_is_due) co_await run_hook_step(Hook::job_completed);
    co_await complete(false);
    co_return finish();
  }

 private:
  StepLog begin(std::string_view name) { return begin(name, ++last_number_); }
  StepLog begin(std::string_view name, int number) {
    return {job_.journal, number, name, job_.order.job.debug};
  }

  void end(StepLog& log, Conclusion conclusion) {
    if (conclusion == Conclusion::failure) {
      job_.state.failed = true;
      if (result_.reason.empty()) result_.reason = log.explanation();
    }
    log.end(conclusion);
  }

  bool set_up() {
    auto log = begin("Set up job");
    const auto done = set_up_job(job_, log);
    if (!done) log.error(done.error());
    end(log, done ? Conclusion::success : Conclusion::failure);
    return done.has_value();
  }

  Task<Conclusion> run_hook_step(Hook hook) {
    if (script_of(hook, job_.order.settings).empty()) co_return Conclusion::skipped;
    auto log = begin(step_name_of(hook));
    const auto conclusion = co_await run_hook(job_, hook, log);
    end(log, conclusion);
    co_return conclusion;
  }

  // With N steps up to the last main one, post steps are numbered 2N, 2N-1 and so on as they are
  // registered. So their numbers are known early and still rise in the order in which they run.
  Task<> run_main_steps(bool admitted) {
    const auto& steps = job_.order.job.steps;
    const int highest_post_number = 2 * (last_number_ + static_cast<int>(steps.size()));
    for (const auto& definition : steps) {
      auto log = begin(display_name(definition));
      std::vector<PostStage> stages;
      auto conclusion = Conclusion::skipped;
      if (admitted) {
        frame_->post_stages = &stages;
        RunningStep step(job_, frame_, definition, Stage::main, log);
        const auto work = main_work_of(definition);
        conclusion = co_await run_stage(step, work);
        frame_->post_stages = nullptr;
      }
      end(log, conclusion);
      if (stages.empty()) continue;
      const int number = highest_post_number - static_cast<int>(post_steps_.size());
      post_steps_.push_back({concat("Post ", log.name()), number, std::move(stages)});
    }
  }

  Task<> run_post_steps() {
    for (auto step = post_steps_.rbegin(); step != post_steps_.rend(); ++step) {
      last_number_ = step->number;
      auto log = begin(step->name, step->number);
      auto conclusion = Conclusion::skipped;
      for (auto stage = step->stages.rbegin(); stage != step->stages.rend(); ++stage) {
        const auto result = co_await (*stage)(log);
        conclusion = worse_of(conclusion, result);
      }
      end(log, conclusion);
    }
  }

  Task<> complete(bool with_outputs) {
    auto log = begin("Complete job");
    job_.announce_cancellation(log);
    // A cancellation that comes later than this has nothing left to stop.
    was_cancelled_ = job_.cancellation.requested();
    const auto evaluated =
        with_outputs ? evaluate_job_results(job_, Value(frame_->steps), log, result_) : success();
    if (!evaluated) log.error(evaluated.error());
    co_await end_orphans(job_, log);
    if (const auto removed = remove_temp(); !removed) log.warning(removed.error().one_line());
    end(log, evaluated ? Conclusion::success : Conclusion::failure);
  }

  [[nodiscard]] Result<> remove_temp() const {
    const auto& temp = job_.places().temp;
    return temp.empty() ? success() : platform::remove_tree(temp);
  }

  JobResult finish() {
    static_cast<void>(remove_temp());  // After a failed set-up, whose own error matters more.
    result_.conclusion = job_.state.failed ? Conclusion::failure : Conclusion::success;
    if (was_cancelled_) {
      result_.conclusion = Conclusion::cancelled;
      result_.reason = job_.cancellation.reason();
    }
    return result_;
  }

  RunningJob& job_;
  std::shared_ptr<Frame> frame_ = std::make_shared<Frame>();
  std::vector<PostStep> post_steps_;
  int last_number_ = 0;
  bool was_cancelled_ = false;
  JobResult result_;
};

}  // namespace

Task<JobResult> run_job(RunningJob& job) {
  JobRunner runner(job);
  co_return co_await runner.run();
}

Task<JobResult> clean_up_job(RunningJob& job, const journal::Transcript& so_far) {
  JobRunner runner(job);
  co_return co_await runner.clean_up(so_far);
}

}  // namespace stoker::worker
