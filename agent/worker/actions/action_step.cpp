#include "agent/worker/actions/action_step.hpp"

#include "agent/job/action_reference.hpp"
#include "agent/worker/actions/composite_action.hpp"
#include "agent/worker/actions/node_action.hpp"
#include "agent/worker/builtin/builtin.hpp"
#include "common/yaml.hpp"

namespace stoker::worker {
namespace {

Error no_docker_actions() {
  return input_error("This version of stoker does not run Docker actions");
}

Result<LoadedAction> load_local_action(const Path& workspace, std::string_view path) {
  const auto directory = (workspace / path).make_preferred();
  for (const auto* name : {"action.yml", "action.yaml"}) {
    if (!platform::path_exists(directory / name)) continue;
    const auto file = (Path(path) / name).lexically_normal().generic_string();
    STOKER_LET(bytes, platform::read_file(directory / name, yaml::kLargestDocument));
    STOKER_LET(definition, workflow::read_action(decode_text(bytes), file));
    if (definition.kind == workflow::Action::Kind::docker) return no_docker_actions();
    return LoadedAction{std::move(definition), directory, file};
  }
  if (platform::path_exists(directory / "Dockerfile")) return no_docker_actions();
  return input_error(
      concat("Can't find 'action.yml', 'action.yaml' or 'Dockerfile' under '",
             directory.lexically_normal().string(),
             "'. Did you forget to run actions/checkout before running your local action?"));
}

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

Result<> check_action_is_supported(std::string_view uses) {
  STOKER_LET(reference, parse_action_reference(uses));
  if (reference.kind == ActionReference::Kind::image) return no_docker_actions().during(uses);
  if (reference.kind == ActionReference::Kind::local || find_builtin(reference) != nullptr)
    return success();
  return input_error(concat(uses, ": This version of stoker does not download actions"),
                     concat("It runs local actions (./path) and has these built in: ",
                            join(builtin_names(), ", "), "."));
}

Task<Result<Conclusion>> run_action(RunningStep& step) {
  STOKER_CO_TRY(check_action_is_supported(step.step.uses));
  STOKER_CO_LET(reference, parse_action_reference(step.step.uses));
  if (const auto* builtin = find_builtin(reference)) co_return co_await run_builtin(step, *builtin);

  STOKER_CO_LET(action, load_local_action(step.job.places().workspace, reference.path));
  if (action.definition.kind == workflow::Action::Kind::composite) {
    co_return co_await run_composite_action(step, action);
  }
  if (!action.definition.pre.empty()) {
    step.log.warning(
        concat("`pre` execution is not supported for local action from '", reference.path, "'"));
  }
  co_return co_await run_node_action(step, action);
}

void register_post_stage(const RunningStep& step, const Template& condition, StepWork work) {
  DeferredStage stage{step.job, step.frame, step.step, step.saved_state, std::move(work)};
  stage.step.condition = condition;
  step.frame->post_stages->emplace_back(std::move(stage));
}

}  // namespace stoker::worker
