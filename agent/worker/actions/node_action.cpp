#include "agent/worker/actions/node_action.hpp"

#include "agent/fetch/tools/node.hpp"
#include "agent/worker/actions/inputs.hpp"
#include "platform/process_id.hpp"

namespace stoker::worker {

// A job's own choice of node does not change how its actions run.
Task<Result<Path>> NodeActions::node_for(ActiveStep& step, const std::string& runtime) {
  const int major = runtime == "node24" || job_.prefers_node24 ? 24 : 20;
  if (const auto known = nodes_.find(major); known != nodes_.end()) co_return known->second;
  StepTools tools(step, supplies_);
  const executor::NodeSource source = [&] { return fetch::provide_node(tools.context(), major); };
  STOKER_CO_LET(node, co_await supplies_.programs.executor().find_node(major, source));
  co_return nodes_[major] = node;
}

Task<Result<Conclusion>> NodeActions::run(ActiveStep& step, const LoadedAction& action) {
  const auto& definition = action.definition;
  STOKER_CO_LET(inputs, co_await evaluate_inputs(step, definition, action.file));
  print_action_header(step, inputs);

  const auto script = action.directory / action.entry_of(step.stage);
  if (!platform::is_file(script))
    co_return input_error(concat("File not found: '", script.string(), "'"));
  STOKER_CO_LET(node, co_await node_for(step, definition.runtime));
  auto& programs = supplies_.programs;
  auto environment =
      action_environment(step, programs.base_environment(), inputs, job_.action_variables);
  // Data meant for another version of node would keep this one from starting.
  if (step.view.declared_environment().contains("NODE_ICU_DATA"))
    environment.erase("NODE_ICU_DATA");
  const platform::Command command{
      node,
      {programs.executor().surroundings().paths.inside(script.string())},
      step.places.workspace,
      std::move(environment)};
  STOKER_CO_LET(exit_code, co_await programs.run(step, command));
  // One that crashes or is killed cannot say so itself.
  if (exit_code < 0 || exit_code > platform::kSignalBase)
    step.log.error(concat("Node failed with exit code ", exit_code, "."));
  co_return exit_code == 0 ? Conclusion::success : Conclusion::failure;
}

}  // namespace stoker::worker
