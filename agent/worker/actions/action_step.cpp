#include "agent/worker/actions/action_step.hpp"

#include <algorithm>

#include "agent/worker/actions/composite_action.hpp"
#include "agent/worker/actions/node_action.hpp"
#include "agent/worker/builtin/builtin.hpp"

namespace stoker::worker {
namespace {

struct DeferredStage {
  RunningJob& job;
  std::shared_ptr<Frame> frame;
  Step step;
  std::shared_ptr<StringMap> saved_state;
  StepWork work;

  Task<Conclusion> operator()(StepLog& log) const {
    RunningStep post(job, frame, step, Stage::post, log);
    post.saved_state = saved_state;
    co_return co_await run_stage(post, work);
  }
};

}  // namespace

Task<Result<Conclusion>> run_action(RunningStep& step) {
  STOKER_CO_LET(reference, parse_action_reference(step.step.uses));
  if (const auto* builtin = find_builtin(step.job, reference)) {
    const auto objection = objection_to(step, *builtin);
    if (objection.empty()) co_return co_await run_builtin(step, *builtin);
    step.log.info(concat("Using the real ", builtin->repository, ": ", objection));
    STOKER_CO_TRY(co_await fetch_actions(step, std::vector(1, reference)));
  }
  STOKER_CO_LET(action, load_action(step.job, reference));
  if (action.definition.kind == workflow::Action::Kind::composite) {
    co_return co_await run_composite_action(step, action);
  }
  if (!action.definition.pre.empty() && reference.kind == ActionReference::Kind::local) {
    step.log.warning(
        concat("`pre` execution is not supported for local action from '", reference.path, "'"));
  }
  co_return co_await run_node_action(step, action);
}

std::optional<Step> pre_stage_of(const RunningJob& job, const Step& step, int depth) {
  const auto reference = parse_action_reference(step.uses);
  if (!reference || reference->kind != ActionReference::Kind::repository ||
      find_builtin(job, *reference) != nullptr || depth > kDeepestComposite) {
    return std::nullopt;
  }
  const auto action = load_action(job, *reference);
  if (!action) return std::nullopt;
  const auto& definition = action->definition;
  const auto has_one = [&](const Step& inner) {
    return pre_stage_of(job, inner, depth + 1).has_value();
  };
  if (definition.pre.empty() && std::ranges::none_of(definition.steps, has_one))
    return std::nullopt;
  auto stage = step;
  stage.condition =
      definition.pre.empty() ? Template::expression("always()") : definition.pre_condition;
  return stage;
}

void register_post_stage(const RunningStep& step, const Template& condition, StepWork work) {
  DeferredStage stage{step.job, step.frame, step.step, step.saved_state, std::move(work)};
  stage.step.condition = condition;
  step.frame->post_stages->emplace_back(std::move(stage));
}

}  // namespace stoker::worker
