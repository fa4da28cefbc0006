#include "agent/worker/step/step_runner.hpp"

namespace stoker::worker {
namespace {

using Decision = ActiveStep::Decision;

bool is_top_level(const ActiveStep& step) {
  return !step.frame->is_composite();
}

Task<Result<>> evaluate_environment(ActiveStep& step) {
  auto evaluator = step.evaluator();
  const auto variables = co_await evaluator.strings(step.definition.environment);
  if (variables) {
    step.view.own_environment.set_all(*variables);
  } else if (is_top_level(step) || step.stop.cause()) {
    co_return step.invalid(variables.error());
  } else {
    // Inside a composite action, the official runner lets the step go on without it.
    step.log.error(step.invalid(variables.error()));
    step.effects.command_failed = true;
  }
  co_return success();
}

Task<> refresh_name(ActiveStep& step) {
  const auto& definition = step.definition;
  const auto& source = definition.name ? definition.name : definition.script;
  if (source.kind != Template::Kind::expression) co_return;
  auto evaluator = step.evaluator();
  const auto text = co_await evaluator.text(source);
  if (text) {
    // Masked before it is cut, so that the first line of a longer secret is not left standing.
    step.log.rename(concat(definition.name ? "" : "Run ", first_line_of(step.log.masked(*text))));
  } else if (!step.stop.cause()) {
    step.log.warning(concat("Encountered an error when evaluating display name ", step.log.name(),
                            ". ", step.invalid(text.error()).one_line()));
  }
}

// Its name may have been evaluated by now.
bool is_left_out(ActiveStep& step, const Overrides& overrides) {
  if (overrides.skipped_steps.empty() || step.stage != Stage::main) return false;
  auto shown = step.definition;
  if (is_top_level(step)) shown.name = Template::literal(step.log.name());
  if (!is_skipped(overrides, shown) && !is_skipped(overrides, step.definition)) return false;
  step.log.info(concat("Skipping \"", display_name(shown), "\", as was asked."));
  return true;
}

// When the job is cancelled, a step's `if` says whether it goes on. Until the step is due, its
// `env` may be incomplete, so an `if` that needs that gets the benefit of the doubt.
Task<bool> outlives_cancellation(ActiveStep& step) {
  auto evaluator = step.evaluator();
  const bool is_undecided = step.decision == Decision::open;
  if (is_undecided) evaluator.contexts().erase("env");
  const auto holds = co_await evaluator.value(step.definition.condition);
  co_return holds ? holds->truthy() : is_undecided;
}

// Gives the limit in minutes, as the message about it shows them.
Task<std::string> arm_timeout(ActiveStep& step) {
  auto deadline = step.frame->deadline;
  std::string shown;
  if (step.definition.timeout_minutes) {
    auto evaluator = step.evaluator();
    const Value none(0.0);
    const auto minutes =
        co_await evaluator.value_as(step.definition.timeout_minutes, Value::Kind::number, none);
    if (minutes) {
      deadline = deadline_for(from_minutes(minutes->to_number()));
      shown = minutes->to_string();
    } else {
      step.log.error("An error occurred when attempting to determine the step timeout.");
      step.log.error(step.invalid(minutes.error()));
    }
  }
  step.stop.time_out_at(deadline);
  co_return shown;
}

std::string timeout_message(const ActiveStep& step, std::string_view minutes) {
  if (!is_top_level(step)) return "The action has timed out.";
  const bool is_background = step.definition.is_background && step.stage == Stage::main;
  return concat(is_background ? "The background step '" : "The action '", step.log.name(),
                "' has timed out after ", minutes, " minutes.");
}

// Until a step has ended, only its outputs are known.
void record(ActiveStep& step, std::optional<Conclusion> outcome, Conclusion conclusion) {
  if (step.stage != Stage::main || !step.definition.has_own_id())
    return step.effects.discard_outputs();
  Object entry{{"outputs", Value::from_strings(step.effects.outputs)}};
  if (outcome) entry.set_all({{"outcome", name_of(*outcome)}, {"conclusion", name_of(conclusion)}});
  step.effects.record(*step.frame->steps, step.definition.id, std::move(entry));
}

}  // namespace

std::unique_ptr<ActiveStep> StepRunner::make(std::shared_ptr<Frame> frame, Step definition,
                                             Stage stage, StepLog& log) const {
  return std::make_unique<ActiveStep>(loop_, job_, state_, folders_, std::move(frame),
                                      std::move(definition), stage, log);
}

std::unique_ptr<ActiveStep> StepRunner::make_own(Stage stage, StepLog& log) const {
  return make(std::make_shared<Frame>(), {.condition = Template::expression("success()")}, stage,
              log);
}

void StepRunner::heed_cancellation(ActiveStep& step) {
  if (step.stage == Stage::hook) return;  // Only its own time limit ends a hook.
  if (step.frame->background && step.stage == Stage::main) {
    step.stop.follow(step.frame->background->cancelled);
    step.stop.follow(cancellation_.on_request());
  } else {
    step.stop.follow(cancellation_.on_force());
    step.stop.follow(cancellation_.on_request(), [&step] { return outlives_cancellation(step); });
  }
}

Task<Result<bool>> StepRunner::condition_holds(ActiveStep& step) {
  if (step.stage == Stage::hook) co_return true;
  // Again if the job was cancelled while files were hashed.
  while (!cancellation_.forced()) {
    const bool was_cancelled = cancellation_.requested();
    auto evaluator = step.evaluator();
    const auto value = co_await evaluator.value(step.definition.condition);
    if (!value) co_return step.invalid(value.error());
    if (cancellation_.requested() == was_cancelled) co_return value->truthy();
  }
  co_return false;
}

Task<Result<bool>> StepRunner::is_due(ActiveStep& step) {
  if (is_left_out(step, job_.definition.overrides)) co_return false;
  if (step.definition.environment) STOKER_CO_TRY(co_await evaluate_environment(step));
  if (is_top_level(step) && step.stage == Stage::main) co_await refresh_name(step);
  if (is_left_out(step, job_.definition.overrides)) co_return false;
  co_return co_await condition_holds(step);
}

Task<std::optional<Conclusion>> StepRunner::settle_without_running(ActiveStep& step) {
  heed_cancellation(step);
  const auto due = co_await is_due(step);
  if (due && *due) {
    step.decision = Decision::due;
    co_return std::nullopt;
  }
  // continue-on-error covers neither `env` nor `if`.
  const bool is_faulty = !due && !step.stop.cause();
  if (is_faulty) step.log.error(due.error());
  step.decision = is_faulty ? Decision::faulty : Decision::skipped;
  co_await step.stop.finish();
  const auto conclusion = is_faulty ? Conclusion::failure : Conclusion::skipped;
  record(step, conclusion, conclusion);
  co_return conclusion;
}

Task<Conclusion> StepRunner::perform(ActiveStep& step, const StepWork& work) {
  const auto minutes = co_await arm_timeout(step);
  const std::function<Result<>()> make_files = [&]() -> Result<> {
    STOKER_TRY(folders_.restore_temp());
    return step.files.create();
  };
  const auto ready = co_await step.spare_room.despite_full_disk(make_files, step.stop.token());
  Result<Conclusion> done = Conclusion::failure;
  if (ready) {
    open_.push_back(&step);
    done = co_await work(step);
    std::erase(open_, &step);
  } else {
    done = ready.error();
  }
  co_await step.stop.finish();
  // Work that came to an end of its own was not stopped. A composite action's steps speak for it.
  const auto cause = done ? std::nullopt : step.stop.cause();
  if (!done && !cause) step.log.error(done.error());
  step.files.apply(step.effects, step.log);

  if (cause == StopCause::cancellation) {
    // What a `cancel` step asks for is no error.
    if (step.frame->background && !cancellation_.requested()) co_return Conclusion::cancelled;
    announce_cancellation(step.log);
    step.log.explain_stop("The operation was canceled.");
    co_return Conclusion::cancelled;
  }
  if (cause == StopCause::timeout && step.stage != Stage::hook)
    step.log.explain_stop(timeout_message(step, minutes));
  co_return worse_of(done ? *done : Conclusion::failure,
                     step.effects.command_failed ? Conclusion::failure : Conclusion::success);
}

// The step's own token is spent by now.
Task<Result<Value>> StepRunner::excuse_of(ActiveStep& step) {
  Evaluator evaluator(step.view.scope(), step.places.workspace, cancellation_.on_force());
  const Value no(false);
  co_return co_await evaluator.value_as(step.definition.continue_on_error, Value::Kind::boolean,
                                        no);
}

Task<bool> StepRunner::is_excused(ActiveStep& step) {
  const auto excused = co_await excuse_of(step);
  if (excused) co_return excused->truthy();
  step.log.error(
      "The step failed and an error occurred when attempting to determine whether to continue on "
      "error.");
  step.log.error(step.invalid(excused.error()));
  co_return false;
}

Task<Conclusion> StepRunner::run_due(ActiveStep& step, const StepWork& work) {
  const auto earlier_stops = step.log.stops().size();
  const auto outcome = co_await perform(step, work);
  auto conclusion = outcome;
  if (outcome == Conclusion::failure) {
    record(step, std::nullopt, outcome);
    const bool goes_on = co_await is_excused(step);
    if (goes_on) {
      conclusion = Conclusion::success;
      auto& stops = step.log.stops();
      for (auto index = earlier_stops; index < stops.size(); ++index)
        stops[index].is_excused = true;
    }
  }
  record(step, outcome, conclusion);
  co_return conclusion;
}

Task<Conclusion> StepRunner::run(ActiveStep& step, const StepWork& work) {
  const auto settled = co_await settle_without_running(step);
  if (settled) co_return *settled;
  co_return co_await run_due(step, work);
}

void StepRunner::announce_cancellation(StepLog& log) {
  if (!cancellation_.requested() || std::exchange(is_cancellation_announced_, true)) return;
  // A server that keeps the time sends a plain cancellation when it is up.
  const bool may_be_timeout = cancellation_.is_timeout() ||
                              (job_.definition.timeout == Duration() && !cancellation_.forced());
  if (may_be_timeout) return log.annotate_stop(cancellation_.reason());
  log.explain_stop(cancellation_.reason());
}

}  // namespace stoker::worker
