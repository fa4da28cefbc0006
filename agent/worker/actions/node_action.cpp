#include "agent/worker/actions/node_action.hpp"

#include "agent/source/node.hpp"
#include "agent/worker/actions/inputs.hpp"
#include "agent/worker/step_process.hpp"
#include "agent/worker/step_tools.hpp"

namespace stoker::worker {
namespace {

// A job's own choice of node does not change how its actions run.
Task<Result<Path>> node_for(RunningStep& step, const std::string& runtime) {
  auto& job = step.job;
  const int major = runtime == "node24" || job.order.job.prefers_node24 ? 24 : 20;
  if (const auto known = job.state.nodes.find(major); known != job.state.nodes.end())
    co_return known->second;
  StepTools tools(step);
  STOKER_CO_LET(node, co_await tools.watching(source::provide_node(tools.bench(), major)));
  co_return job.state.nodes[major] = node;
}

const std::string& script_for(Stage stage, const workflow::Action& action) {
  if (stage == Stage::pre) return action.pre;
  return stage == Stage::main ? action.main : action.post;
}

StringMap environment_for(const RunningStep& step, const StringMap& inputs) {
  StringMap additions(KeyCase::exact);
  for (const auto& [name, value] : *step.saved_state) additions.set(concat("STATE_", name), value);
  for (const auto& [name, value] : inputs) {
    additions.set(concat("INPUT_", to_upper(replace_all(name, " ", "_"))), value);
  }
  auto environment = step.process_environment(additions);
  environment.set_all(step.job.order.job.action_variables);
  // Data meant for another version of node would keep this one from starting.
  if (step.declared_environment().contains("NODE_ICU_DATA")) environment.erase("NODE_ICU_DATA");
  return environment;
}

}  // namespace

Task<Result<Conclusion>> run_node_action(RunningStep& step, const LoadedAction& action) {
  const auto& definition = action.definition;
  if (step.stage != Stage::post) {
    const auto [state, is_first] = step.job.state.action_states.try_emplace(
        concat(step.frame->id_path, "/", step.step.id), step.saved_state);
    step.saved_state = state->second;
    if (is_first && !definition.post.empty()) {
      register_post_stage(step, definition.post_condition,
                          [action](RunningStep& post) { return run_node_action(post, action); });
    }
  }
  STOKER_CO_LET(inputs, evaluate_inputs(step, definition, action.file));
  print_action_header(step, inputs);

  const auto script = action.directory / script_for(step.stage, definition);
  if (!platform::is_file(script))
    co_return input_error(concat("File not found: '", script.string(), "'"));
  STOKER_CO_LET(node, co_await node_for(step, definition.runtime));
  const platform::Command command{
      node, {script.string()}, step.job.places().workspace, environment_for(step, inputs)};
  STOKER_CO_LET(exit_code, co_await run_logged(step, command));
  co_return exit_code == 0 ? Conclusion::success : Conclusion::failure;
}

}  // namespace stoker::worker
