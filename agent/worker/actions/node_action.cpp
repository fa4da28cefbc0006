#include "agent/worker/actions/node_action.hpp"

#include "agent/worker/actions/inputs.hpp"
#include "agent/worker/step/step_process.hpp"
#include "platform/process_id.hpp"

namespace stoker::worker {
namespace {

// A job's own choice of node does not change how its actions run.
Task<Result<Path>> node_for(RunningStep& step, const std::string& runtime) {
  auto& job = step.job;
  const int major = runtime == "node24" || job.order.job.prefers_node24 ? 24 : 20;
  if (const auto known = job.state.nodes.find(major); known != job.state.nodes.end())
    co_return known->second;
  STOKER_CO_LET(node, co_await step.site->find_node(step, major));
  co_return job.state.nodes[major] = node;
}

StringMap environment_for(const RunningStep& step, const StringMap& inputs) {
  auto environment = action_environment(step, step.site->base_environment(step), inputs);
  // Data meant for another version of node would keep this one from starting.
  if (step.declared_environment().contains("NODE_ICU_DATA")) environment.erase("NODE_ICU_DATA");
  return environment;
}

}  // namespace

Task<Result<Conclusion>> run_node_action(RunningStep& step, const LoadedAction& action) {
  const auto& definition = action.definition;
  begin_stages(step, action, run_node_action);
  STOKER_CO_LET(inputs, evaluate_inputs(step, definition, action.file));
  print_action_header(step, inputs);

  const auto script = action.directory / stage_of(step.stage, definition);
  if (!platform::is_file(script))
    co_return input_error(concat("File not found: '", script.string(), "'"));
  STOKER_CO_LET(node, co_await node_for(step, definition.runtime));
  const platform::Command command{node,
                                  {step.paths.inside(script.string())},
                                  step.job.places().workspace,
                                  environment_for(step, inputs)};
  STOKER_CO_LET(exit_code, co_await run_logged(step, command));
  // One that crashes or is killed cannot say so itself.
  if (exit_code < 0 || exit_code > platform::kSignalBase)
    step.log.error(concat("Node failed with exit code ", exit_code, "."));
  co_return exit_code == 0 ? Conclusion::success : Conclusion::failure;
}

}  // namespace stoker::worker
