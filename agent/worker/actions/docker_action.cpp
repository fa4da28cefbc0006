#include "agent/worker/actions/docker_action.hpp"

#include "agent/executor/arguments.hpp"
#include "agent/worker/actions/inputs.hpp"

namespace stoker::worker {
namespace {

Task<Result<executor::ImageCommand>> image_command_of(ActiveStep& step, const LoadedAction& action,
                                                      const StringMap& inputs,
                                                      const StringMap& action_variables) {
  const auto& definition = action.definition;
  auto evaluator = step.evaluator();
  evaluator.contexts().set("inputs", Value::from_strings(inputs));
  const auto arguments = co_await evaluator.value(definition.arguments);
  const auto own_variables = co_await evaluator.strings(definition.environment);
  if (!arguments) co_return template_error(arguments.error(), action.file);
  if (!own_variables) co_return template_error(own_variables.error(), action.file);

  executor::ImageCommand command;
  command.entrypoint = action.entry_of(step.stage);
  if (command.entrypoint.empty()) command.entrypoint = inputs.get("entrypoint");
  if (!definition.arguments) command.arguments = executor::split_arguments(inputs.get("args"));
  for (const auto& item : arguments->items()) command.arguments.push_back(item.to_string());

  const Environment own(*own_variables);
  command.environment = action_environment(step, own, inputs, action_variables);
  // What earlier steps have put on PATH is not in this image.
  const auto declared = step.view.declared_environment();
  const auto* path = (declared.contains("PATH") ? declared : own).find("PATH");
  command.environment.erase("PATH");
  if (path != nullptr) command.environment.set("PATH", *path);
  co_return command;
}

}  // namespace

Task<Result<Conclusion>> run_docker_action(ActiveStep& step, const LoadedAction& action,
                                           const StringMap& action_variables,
                                           StepPrograms& programs) {
  const auto& definition = action.definition;
  STOKER_CO_LET(inputs, co_await evaluate_inputs(step, definition, action.file));
  print_action_header(step, inputs);
  STOKER_CO_LET(command, co_await image_command_of(step, action, inputs, action_variables));

  auto& stop = step.stop.token();
  const executor::ImageSource source{
      definition.image, definition.has_dockerfile() ? action.directory / definition.image : Path(),
      step.id_path()};
  STOKER_CO_LET(image, co_await programs.executor().provide_image(source, step.log, stop));
  const Execution execution = [&](const platform::OutputHandler& on_output) {
    return programs.executor().exec_image(image, command, on_output, step.log, stop);
  };
  STOKER_CO_LET(exit_code, co_await programs.run(step, execution, image.paths));
  if (exit_code == 0) co_return Conclusion::success;
  co_return input_error(concat("Docker action failed with exit code ", exit_code, "."));
}

}  // namespace stoker::worker
