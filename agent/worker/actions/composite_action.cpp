#include "agent/worker/actions/composite_action.hpp"

#include "agent/worker/actions/inputs.hpp"

namespace stoker::worker {
namespace {

std::shared_ptr<Frame> frame_inside(const RunningStep& step, const LoadedAction& action,
                                    const StringMap& inputs) {
  const auto& outer = *step.frame;
  auto frame = std::make_shared<Frame>(
      Frame{.file = action.file,
            .post_stages = outer.post_stages,
            .background = outer.background,
            .depth = outer.depth + 1,
            .outer_id = outer.is_composite() ? outer.outer_id : step.step.id,
            .id_path = concat(outer.id_path, "/", step.step.id),
            .uses = step.step.uses,
            .action_path = action.directory,
            .inputs = Value::from_strings(inputs),
            .environment = outer.environment,
            .deadline = step.deadline,
            .began_cancelled = step.job.cancellation.requested()});
  frame->environment.set_all(step.own_environment);
  return frame;
}

// They see the calling step's contexts as those were before it ran, but for these two.
Result<> evaluate_outputs(RunningStep& step, const LoadedAction& action, const Frame& frame,
                          expression::Scope scope) {
  scope.contexts.set("inputs", frame.inputs);
  scope.contexts.set("steps", Value(frame.steps));
  for (const auto& [name, written] : action.definition.outputs) {
    auto value = written.evaluate_string(scope);
    if (!value) return template_error(value.error(), action.file);
    if (written) step.outputs.set(name, std::move(*value));
  }
  return success();
}

}  // namespace

Task<Result<Conclusion>> run_composite_action(RunningStep& step, const LoadedAction& action) {
  if (step.frame->depth == kDeepestComposite) {
    co_return input_error(concat("Composite action depth exceeded max depth ", kDeepestComposite));
  }
  // What another repository's action uses was fetched with it.
  if (parse_action_reference(step.step.uses)->kind == ActionReference::Kind::local) {
    step.log.info("Prepare all required actions");
    STOKER_CO_LET(remote, remote_actions_of(step.job, action.definition.steps));
    STOKER_CO_TRY(co_await fetch_actions(step, std::move(remote)));
  }
  STOKER_CO_LET(inputs, evaluate_inputs(step, action.definition, action.file));
  print_action_header(step, inputs);

  const auto frame = frame_inside(step, action, inputs);
  auto outer_scope = step.scope();
  auto conclusion = Conclusion::success;
  for (const auto& written : action.definition.steps) {
    const auto definition = step.stage == Stage::pre ? pre_stage_of(step.job, written) : written;
    if (!definition) continue;
    RunningStep inner(step.job, frame, *definition, step.stage, step.log);
    const auto work = main_work_of(*definition);
    const auto result = co_await run_stage(inner, work);
    conclusion = worse_of(conclusion, result);
    frame->failed = frame->failed || result == Conclusion::failure;
    if (inner.could_not_decide || (frame->background && result == Conclusion::cancelled)) break;
  }
  // The cancellation may have come between two steps, and so have stopped neither.
  if (step.job.cancellation.requested() && !frame->began_cancelled)
    conclusion = Conclusion::cancelled;
  if (step.stage == Stage::main)
    STOKER_CO_TRY(evaluate_outputs(step, action, *frame, std::move(outer_scope)));
  co_return conclusion;
}

}  // namespace stoker::worker
