#include "agent/worker/actions/action_step.hpp"

#include "agent/worker/actions/composite_action.hpp"
#include "agent/worker/actions/docker_action.hpp"
#include "agent/worker/step/script_step.hpp"

namespace stoker::worker {

StepWork StepWorks::work() {
  return [this](ActiveStep& step) {
    return step.definition.script ? run_script(step, supplies_.programs, state_) : run_action(step);
  };
}

Task<Result<Conclusion>> StepWorks::run_action(ActiveStep& step) {
  STOKER_CO_LET(reference, parse_action_reference(step.definition.uses));
  if (const auto* builtin = find_builtin(supplies_.settings, reference)) {
    const auto objection = co_await builtins_.objection_to(step, *builtin);
    if (objection.empty()) co_return co_await builtins_.run(step, *builtin);
    step.log.info(concat("Using the real ", builtin->repository, ": ", objection));
    STOKER_CO_TRY(co_await library_.fetch(step, std::vector(1, reference)));
  }
  STOKER_CO_LET(action, library_.load(reference));
  const auto& definition = action.definition;
  const bool is_local = reference.kind == ActionReference::Kind::local;
  if (definition.kind == workflow::Action::Kind::composite) {
    const auto inner_work = work();
    co_return co_await run_composite_action(step, action, library_, runner_, inner_work);
  }
  if (!definition.pre.empty() && is_local) {
    step.log.warning(
        concat("`pre` execution is not supported for local action from '", reference.path, "'"));
  }
  if (step.effects.begin_action() && !definition.post.empty()) {
    step.leave_post_stage(definition.post_condition, [this, kept = action](ActiveStep& post) {
      return run_stage_of(post, kept);
    });
  }
  co_return co_await run_stage_of(step, action);
}

Task<Result<Conclusion>> StepWorks::run_stage_of(ActiveStep& step, const LoadedAction& action) {
  if (action.definition.kind == workflow::Action::Kind::docker)
    return run_docker_action(step, action, job_.action_variables, supplies_.programs);
  return node_actions_.run(step, action);
}

}  // namespace stoker::worker
