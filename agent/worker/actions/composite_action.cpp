#include "agent/worker/actions/composite_action.hpp"

#include "agent/worker/actions/inputs.hpp"

namespace stoker::worker {
namespace {

std::shared_ptr<Frame> frame_inside(const ActiveStep& step, const LoadedAction& action,
                                    const StringMap& inputs, bool is_job_cancelled) {
  const auto& outer = *step.frame;
  auto frame = std::make_shared<Frame>(
      Frame{.file = action.file,
            .post_stages = outer.post_stages,
            .background = outer.background,
            .depth = outer.depth + 1,
            .outer_id = outer.is_composite() ? outer.outer_id : step.definition.id,
            .id_path = step.id_path(),
            .uses = step.definition.uses,
            .action_path = action.directory,
            .inputs = Value::from_strings(inputs),
            .environment = outer.environment,
            .deadline = step.stop.deadline(),
            .began_cancelled = is_job_cancelled});
  frame->environment.set_all(step.view.own_environment);
  return frame;
}

// They see the calling step's contexts as those were before it ran, but for these two.
Task<Result<>> evaluate_outputs(const LoadedAction& action, const Frame& frame,
                                Evaluator& evaluator, StepEffects& effects) {
  evaluator.contexts().set("inputs", frame.inputs);
  evaluator.contexts().set("steps", Value(frame.steps));
  for (const auto& output : action.definition.outputs) {
    const auto value = co_await evaluator.text(output.second);
    if (!value) co_return template_error(value.error(), action.file);
    if (output.second) STOKER_CO_TRY(effects.keep(effects.outputs, output.first, *value));
  }
  co_return success();
}

}  // namespace

Task<Result<Conclusion>> run_composite_action(ActiveStep& step, const LoadedAction& action,
                                              ActionLibrary& library, StepRunner& runner,
                                              const StepWork& work) {
  if (step.frame->depth == kDeepestComposite) {
    co_return input_error(concat("Composite action depth exceeded max depth ", kDeepestComposite));
  }
  // What another repository's action uses was fetched with it.
  if (parse_action_reference(step.definition.uses)->kind == ActionReference::Kind::local) {
    step.log.info("Prepare all required actions");
    STOKER_CO_TRY(co_await library.fetch_for(step, action.definition.steps));
  }
  STOKER_CO_LET(inputs, co_await evaluate_inputs(step, action.definition, action.file));
  print_action_header(step, inputs);

  const auto frame = frame_inside(step, action, inputs, runner.is_job_cancelled());
  auto outer = step.evaluator();
  auto conclusion = Conclusion::success;
  for (const auto& written : action.definition.steps) {
    const auto definition = step.stage == Stage::pre ? library.pre_stage_of(written) : written;
    if (!definition) continue;
    const auto inner = runner.make(frame, *definition, step.stage, step.log);
    const auto result = co_await runner.run(*inner, work);
    conclusion = worse_of(conclusion, result);
    frame->failed = frame->failed || result == Conclusion::failure;
    if (inner->decision == ActiveStep::Decision::faulty ||
        (frame->background && result == Conclusion::cancelled))
      break;
  }
  // The cancellation may have come between two steps, and so have stopped neither.
  if (runner.is_job_cancelled() && !frame->began_cancelled) conclusion = Conclusion::cancelled;
  if (step.stage == Stage::main)
    STOKER_CO_TRY(co_await evaluate_outputs(action, *frame, outer, step.effects));
  co_return conclusion;
}

}  // namespace stoker::worker
