#include "agent/worker/actions/action_step.hpp"

#include <algorithm>

#include "agent/worker/actions/builtin_action.hpp"
#include "agent/worker/actions/composite_action.hpp"
#include "agent/worker/actions/docker_action.hpp"
#include "agent/worker/actions/node_action.hpp"
#include "agent/worker/containers/job_containers.hpp"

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

// The built-in actions run programs on this machine, in folders that a container can change. Only
// this machine's own users submit a working tree, and the real checkout could not take one.
std::string objection_of_operator(const RunningJob& job, const Builtin& builtin) {
  const bool takes_working_tree =
      &builtin == &builtin_checkout() && !job.order.job.working_tree.empty();
  if (!job.order.settings.containers.is_required || takes_working_tree) return {};
  return "require_job_container allows nothing outside the container";
}

}  // namespace

Task<Result<Conclusion>> run_action(RunningStep& step) {
  STOKER_CO_LET(reference, parse_action_reference(step.step.uses));
  if (const auto* builtin = find_builtin(step.job.order.settings, reference)) {
    auto objection = objection_of_operator(step.job, *builtin);
    if (objection.empty()) objection = objection_to(step, *builtin);
    if (objection.empty()) {
      if (builtin == &builtin_checkout()) co_await step.job.containers->reclaim_workspace(step.log);
      co_return co_await run_builtin(step, *builtin);
    }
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
  if (action.definition.kind == workflow::Action::Kind::docker)
    co_return co_await run_docker_action(step, action);
  co_return co_await run_node_action(step, action);
}

std::optional<Step> pre_stage_of(const RunningJob& job, const Step& step, int depth) {
  const auto reference = parse_action_reference(step.uses);
  if (!reference || reference->kind != ActionReference::Kind::repository ||
      find_builtin(job.order.settings, *reference) != nullptr || depth > kDeepestComposite) {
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

const std::string& stage_of(Stage stage, const workflow::Action& action) {
  if (stage == Stage::pre) return action.pre;
  return stage == Stage::main ? action.main : action.post;
}

void begin_stages(RunningStep& step, const LoadedAction& action, ActionRunner run) {
  if (step.stage == Stage::post) return;
  const auto [state, is_first] = step.job.state.action_states.try_emplace(
      concat(step.frame->id_path, "/", step.step.id), step.saved_state);
  step.saved_state = state->second;
  if (is_first && !action.definition.post.empty()) {
    register_post_stage(step, action.definition.post_condition,
                        [action, run](RunningStep& post) { return run(post, action); });
  }
}

void register_post_stage(const RunningStep& step, const Template& condition, StepWork work) {
  DeferredStage stage{step.job, step.frame, step.step, step.saved_state, std::move(work)};
  stage.step.condition = condition;
  step.frame->post_stages->emplace_back(std::move(stage));
}

}  // namespace stoker::worker
