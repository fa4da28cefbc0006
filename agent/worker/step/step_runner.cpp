#include "agent/worker/step/step_runner.hpp"

#include "agent/worker/actions/action_step.hpp"
#include "agent/worker/step/command_files.hpp"
#include "agent/worker/step/script_step.hpp"

namespace stoker::worker {
namespace {

bool is_top_level(const RunningStep& step) {
  return !step.frame->is_composite();
}

void refresh_name(RunningStep& step) {
  const auto& source = step.step.name ? step.step.name : step.step.script;
  if (source.kind != Template::Kind::expression) return;
  const auto text = source.evaluate_string(step.scope());
  if (!text) {
    return step.log.warning(concat("Encountered an error when evaluating display name ",
                                   step.log.name(), ". ", step.invalid(text.error()).one_line()));
  }
  // Masked before it is cut, so that the first line of a longer secret is not left standing.
  step.log.rename(
      concat(step.step.name ? "" : "Run ", first_line_of(step.job.journal.masker().mask(*text))));
}

Result<bool> is_due(RunningStep& step) {
  if (step.step.environment) {
    auto environment = step.step.environment.evaluate_strings(step.scope());
    if (environment) {
      step.own_environment = std::move(*environment);
    } else if (is_top_level(step)) {
      return step.invalid(environment.error());
    } else {
      // Inside a composite action, the official runner lets the step go on without it.
      step.log.error(step.invalid(environment.error()));
      step.command_failed = true;
    }
  }
  if (is_top_level(step) && step.stage == Stage::main) refresh_name(step);
  return step.condition_holds();
}

// Returns the limit in minutes, as the message about it shows them.
std::string arm_timeout(RunningStep& step) {
  if (step.stage == Stage::main || step.stage == Stage::pre) step.deadline = step.frame->deadline;
  if (!step.step.timeout_minutes) return {};
  const auto minutes =
      step.step.timeout_minutes.evaluate_as(Value::Kind::number, 0.0, step.scope());
  if (!minutes) {
    step.log.error("An error occurred when attempting to determine the step timeout.");
    step.log.error(step.invalid(minutes.error()));
    return {};
  }
  step.deadline = deadline_for(from_minutes(minutes->to_number()));
  return minutes->to_string();
}

Conclusion explain_stop(RunningStep& step, StopCause cause, std::string_view minutes) {
  if (cause == StopCause::cancellation) {
    step.job.announce_cancellation(step.log);
    step.log.error("The operation was canceled.");
    return Conclusion::cancelled;
  }
  if (cause == StopCause::timeout) {
    if (step.stage == Stage::hook) {
      step.log.error(concat("The hook has timed out after ",
                            format_duration(step.job.order.settings.hook_timeout),
                            ". The runner's setting hook_timeout gives the limit."));
    } else if (is_top_level(step)) {
      step.log.error(concat(step.step.is_background && step.stage == Stage::main
                                ? "The background step '"
                                : "The action '",
                            step.log.name(), "' has timed out after ", minutes, " minutes."));
    } else {
      step.log.error("The action has timed out.");
    }
  }
  return Conclusion::failure;
}

Task<Conclusion> perform(RunningStep& step, const StepWork& work) {
  const auto minutes = arm_timeout(step);
  Result<Conclusion> done = Conclusion::failure;
  if (const auto created = create_command_files(step); !created) {
    done = created.error();
  } else {
    done = co_await work(step);
  }
  if (!done && !step.stopped) step.log.error(done.error());
  apply_command_files(step);
  if (step.stopped) co_return explain_stop(step, *step.stopped, minutes);
  co_return worse_of(done ? *done : Conclusion::failure,
                     step.command_failed ? Conclusion::failure : Conclusion::success);
}

bool is_excused(RunningStep& step) {
  const auto excused =
      step.step.continue_on_error.evaluate_as(Value::Kind::boolean, false, step.scope());
  if (excused) return excused->truthy();
  step.log.error(
      "The step failed and an error occurred when attempting to determine whether to continue on "
      "error.");
  step.log.error(step.invalid(excused.error()));
  return false;
}

// Until a step has ended, only its outputs are known.
void record(RunningStep& step, std::optional<Conclusion> outcome, Conclusion conclusion) {
  if (step.stage != Stage::main || !step.step.has_own_id()) return;
  Object entry{{"outputs", Value::from_strings(step.outputs)}};
  if (outcome) entry.set_all({{"outcome", name_of(*outcome)}, {"conclusion", name_of(conclusion)}});
  step.record(std::move(entry));
}

}  // namespace

std::optional<Conclusion> settle_without_running(RunningStep& step) {
  const auto due = is_due(step);
  if (due && *due) return std::nullopt;
  if (!due) {
    // continue-on-error covers neither `env` nor `if`.
    step.log.error(due.error());
    step.could_not_decide = true;
  }
  const auto conclusion = due ? Conclusion::skipped : Conclusion::failure;
  record(step, conclusion, conclusion);
  return conclusion;
}

Task<Conclusion> run_due_stage(RunningStep& step, const StepWork& work) {
  const auto outcome = co_await perform(step, work);
  auto conclusion = outcome;
  if (outcome == Conclusion::failure) {
    record(step, std::nullopt, outcome);
    if (is_excused(step)) conclusion = Conclusion::success;
  }
  record(step, outcome, conclusion);
  co_return conclusion;
}

Task<Conclusion> run_stage(RunningStep& step, const StepWork& work) {
  if (const auto settled = settle_without_running(step)) co_return *settled;
  co_return co_await run_due_stage(step, work);
}

StepWork main_work_of(const Step& step) {
  return step.script ? run_script : run_action;
}

std::string display_name(const Step& step) {
  if (step.name) return first_line_of(step.name.display());
  return concat("Run ", step.script ? first_line_of(step.script.display()) : step.uses);
}

}  // namespace stoker::worker
