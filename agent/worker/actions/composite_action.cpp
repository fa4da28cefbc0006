#include "agent/worker/actions/composite_action.hpp"

#include <algorithm>

#include "agent/worker/actions/inputs.hpp"

namespace stoker::worker {
namespace {

bool uses_local_action(const Step& step) {
  const auto reference = parse_action_reference(step.uses);
  return reference && reference->kind == ActionReference::Kind::local;
}

std::shared_ptr<Frame> frame_inside(const ActiveStep& step, const LoadedAction& action,
                                    const StringMap& inputs, bool is_job_cancelled) {
  const auto& outer = *step.frame;
  auto frame = std::make_shared<Frame>(
      Frame{.file = action.file,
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

std::vector<CompositeActions::InnerStage> CompositeActions::stages_of(
    Stage stage, const Use& use, const LoadedAction& action) const {
  std::vector<InnerStage> stages;
  if (stage == Stage::post) {
    // The last step's first, though a pre stage may have left an earlier step's later.
    for (const auto& id : use.step_ids) {
      for (const auto& post : use.post_stages) {
        if (post.definition.id == id) stages.push_back({post.definition, post.work});
      }
    }
    std::ranges::reverse(stages);
    return stages;
  }
  for (const auto& written : action.definition.steps) {
    auto definition = stage == Stage::pre ? library_.pre_stage_of(written) : written;
    if (definition) stages.push_back({std::move(*definition), work_});
  }
  return stages;
}

Task<Conclusion> CompositeActions::run_stages(ActiveStep& step, std::shared_ptr<Frame> frame,
                                              const std::vector<InnerStage>& stages) {
  auto conclusion = Conclusion::success;
  for (const auto& stage : stages) {
    const auto inner =
        co_await runner_.run_tries(frame, stage.definition, step.stage, step.log, stage.work);
    const auto result = inner.conclusion;
    conclusion = worse_of(conclusion, result);
    frame->failed = frame->failed || result == Conclusion::failure;
    if (inner.is_faulty || (frame->background && result == Conclusion::cancelled)) break;
  }
  // The cancellation may have come between two steps, and so have stopped neither.
  if (step.stage != Stage::post && runner_.is_job_cancelled() && !frame->began_cancelled)
    conclusion = Conclusion::cancelled;
  co_return conclusion;
}

Task<Result<Conclusion>> CompositeActions::run(ActiveStep& step, const LoadedAction& action) {
  if (step.frame->depth == kDeepestComposite) {
    co_return input_error(concat("Composite action depth exceeded max depth ", kDeepestComposite));
  }
  const auto& steps = action.definition.steps;
  // What another repository's action uses was fetched with it.
  if (step.stage == Stage::main && uses_local_action(step.definition)) {
    step.log.info("Prepare all required actions");
    STOKER_CO_TRY(co_await library_.fetch_for(step, steps));
  }
  auto& use = uses_[step.id_path()];
  // A step that was held may be run again as a whole.
  if (step.stage == Stage::main && use.left_by_pre_stage) {
    use.post_stages.resize(*use.left_by_pre_stage);
    *use.steps = {};
    use.step_ids.clear();
  }
  if (step.stage == Stage::main) use.left_by_pre_stage = use.post_stages.size();
  if (use.step_ids.empty()) {
    for (const auto& inner : steps) use.step_ids.push_back(inner.id);
    use.uses_local_action = std::ranges::any_of(steps, uses_local_action);
  }
  STOKER_CO_LET(inputs, co_await evaluate_inputs(step, action.definition, action.file));
  print_action_header(step, inputs);

  const auto frame = frame_inside(step, action, inputs, runner_.is_job_cancelled());
  frame->steps = use.steps;
  frame->step_ids = use.step_ids;
  frame->post_stages = &use.post_stages;
  auto outer = step.evaluator();
  const auto stages = stages_of(step.stage, use, action);
  const auto conclusion = co_await run_stages(step, frame, stages);
  if (step.stage == Stage::main)
    STOKER_CO_TRY(co_await evaluate_outputs(action, *frame, outer, step.effects));
  co_return conclusion;
}

// The official runner takes it that any local action inside may have one.
bool CompositeActions::has_post_stage(const ActiveStep& step) const {
  const auto found = uses_.find(step.id_path());
  return found != uses_.end() &&
         (found->second.uses_local_action || !found->second.post_stages.empty());
}

}  // namespace stoker::worker
