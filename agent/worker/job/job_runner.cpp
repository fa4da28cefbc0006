#include "agent/worker/job/job_runner.hpp"

#include <algorithm>

#include "agent/worker/actions/action_step.hpp"
#include "agent/worker/containers/job_containers.hpp"
#include "agent/worker/job/background_steps.hpp"
#include "agent/worker/job/hooks.hpp"
#include "agent/worker/job/housekeeping.hpp"
#include "agent/worker/job/job_completion.hpp"
#include "agent/worker/job/job_setup.hpp"
#include "agent/worker/job/orphans.hpp"
#include "agent/worker/job/post_mortem.hpp"
#include "agent/worker/step/step_runner.hpp"

namespace stoker::worker {
namespace {

constexpr std::string_view kContainersStep = "Initialize containers";

struct PlannedStep {
  std::string name;
  Stage stage;
  Step definition;
  // Once it has begun.
  std::optional<StepLog> log;
  std::vector<PostStage> post_stages;
};

struct PostStep {
  std::string owner;  // The id of the step that it follows from.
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
    const bool is_set_up = co_await set_up();
    if (is_set_up) {
      auto plan = plan_steps();
      const auto gate = co_await run_hook_step(Hook::job_started);
      // If the operator's hook objects, not even an always() step may run.
      const bool admitted = co_await start_containers(gate != Conclusion::failure);
      co_await run_steps(plan, admitted);
      co_await run_post_steps(plan);
      co_await stop_containers();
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
      if (step.kind == journal::StepKind::set_up)
        hook_is_due = step.conclusion == Conclusion::success;
      if (step.kind == journal::StepKind::job_completed_hook) hook_is_due = false;
    }
    auto log = begin(kRecoveryStep);
    log.error(job_.order.cause_of_death);
    result_.reason = job_.order.cause_of_death;
    const auto prepared = job_.prepare();
    if (!prepared) log.error(prepared.error());
    // Podman's containers would else be ended as orphans, behind its back.
    if (job_.containers->exist()) co_await job_.containers->halt(log);
    co_await end_orphans(job_, log);
    end(log, Conclusion::failure);
    co_await stop_containers();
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
      post_mortem_.note_failure();
      if (result_.reason.empty()) result_.reason = log.explanation();
    }
    log.end(conclusion);
  }

  Task<bool> set_up() {
    auto log = begin("Set up job");
    const auto done = co_await set_up_job(job_, log);
    was_cancelled_ = !done && job_.cancellation.requested();
    if (was_cancelled_) {
      job_.announce_cancellation(log);
      end(log, Conclusion::cancelled);
      co_return false;
    }
    if (!done) {
      log.error(done.error());
      post_mortem_.note_failure();
      result_.diagnosis = post_mortem_.explain(log, Conclusion::failure);
    }
    end(log, done ? Conclusion::success : Conclusion::failure);
    co_return done.has_value();
  }

  // The pre stages, and then the main ones. The journal announces them, for a server to list.
  std::vector<PlannedStep> plan_steps() {
    std::vector<PlannedStep> plan;
    const auto& steps = job_.order.job.steps;
    for (const auto& step : steps) {
      if (auto pre = pre_stage_of(job_, step))
        plan.push_back({"Pre " + display_name(step), Stage::pre, std::move(*pre)});
    }
    for (const auto& step : steps) plan.push_back({display_name(step), Stage::main, step});
    if (const auto wait = closing_wait_for(steps))
      plan.push_back({display_name(*wait), Stage::main, *wait});
    int number = last_number_ + (script_of(Hook::job_started, job_.order.settings).empty() ? 0 : 1);
    if (job_.containers->are_planned())
      job_.journal.record(journal::StepPlanned{++number, std::string(kContainersStep)});
    for (const auto& planned : plan) {
      const bool is_main = planned.stage == Stage::main;
      job_.journal.record(journal::StepPlanned{++number, job_.journal.masker().mask(planned.name),
                                               is_main ? planned.definition.key : "",
                                               is_main && planned.definition.is_background});
    }
    return plan;
  }

  Task<Conclusion> run_hook_step(Hook hook) {
    if (script_of(hook, job_.order.settings).empty()) co_return Conclusion::skipped;
    auto log = begin(step_name_of(hook));
    const auto conclusion = co_await run_hook(job_, hook, log);
    end(log, conclusion);
    co_return conclusion;
  }

  // Whether steps may run. Without their container, they would do so on this machine.
  Task<bool> start_containers(bool admitted) {
    if (!job_.containers->are_planned()) co_return admitted;
    auto log = begin(kContainersStep);
    auto conclusion = Conclusion::skipped;
    if (admitted) {
      RunningStep step(job_, std::make_shared<Frame>(),
                       {.condition = Template::expression("success()")}, Stage::main, log);
      const StepWork work = std::bind_front(&containers::JobContainers::start, job_.containers);
      conclusion = co_await run_stage(step, work);
    }
    end(log, conclusion);
    co_return conclusion == Conclusion::success;
  }

  Task<> stop_containers() {
    if (!job_.containers->exist()) co_return;
    auto log = begin("Stop containers");
    co_await job_.containers->stop(log);
    end(log, Conclusion::success);
  }

  Task<> run_steps(std::vector<PlannedStep>& plan, bool admitted) {
    BackgroundSteps background(job_, [&](const StepLog& log) {
      if (result_.reason.empty()) result_.reason = log.explanation();
    });
    const StepWork control = std::bind_front(&BackgroundSteps::control, &background);
    for (auto& planned : plan) {
      const auto& definition = planned.definition;
      auto& log = planned.log.emplace(begin(planned.name));
      if (!admitted) {
        end(log, Conclusion::skipped);
      } else if (definition.is_background && planned.stage == Stage::main) {
        background.start(*frame_, definition, log, planned.post_stages);
      } else {
        frame_->post_stages = &planned.post_stages;
        RunningStep step(job_, frame_, definition, planned.stage, log);
        const auto work =
            definition.control == Step::Control::none ? main_work_of(definition) : control;
        const auto conclusion = co_await run_stage(step, work);
        end(log, conclusion);
      }
    }
    const bool all_is_well = co_await background.finish();
    job_.state.failed = job_.state.failed || !all_is_well;
  }

  // With N steps up to the last main one, post steps are numbered 2N, 2N-1 and so on in the order
  // of the steps that they follow from, as under the official runner.
  Task<> run_post_steps(std::vector<PlannedStep>& plan) {
    std::vector<PostStep> post_steps;
    for (auto& planned : plan) {
      if (planned.post_stages.empty()) continue;
      const auto& definition = planned.definition;
      auto post = std::ranges::find(post_steps, definition.id, &PostStep::owner);
      if (post == post_steps.end()) {
        const auto name =
            planned.stage == Stage::main ? planned.log->name() : display_name(definition);
        const int number = 2 * last_number_ - static_cast<int>(post_steps.size());
        post = post_steps.insert(post, {definition.id, "Post " + name, number});
      }
      std::ranges::move(planned.post_stages, std::back_inserter(post->stages));
    }

    for (auto step = post_steps.rbegin(); step != post_steps.rend(); ++step) {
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
    co_await tidy_up_after(job_, log);
    if (was_cancelled_ || job_.state.failed || !evaluated)
      result_.diagnosis =
          post_mortem_.explain(log, was_cancelled_ ? Conclusion::cancelled : Conclusion::failure);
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
  PostMortem post_mortem_{job_};
  std::shared_ptr<Frame> frame_ = std::make_shared<Frame>();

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
