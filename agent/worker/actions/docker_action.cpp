#include "agent/worker/actions/docker_action.hpp"

#include <algorithm>

#include "agent/worker/actions/inputs.hpp"
#include "agent/worker/containers/container_site.hpp"
#include "agent/worker/containers/job_containers.hpp"
#include "agent/worker/containers/stopping.hpp"

namespace stoker::worker {
namespace {

using containers::Launcher;
using containers::Spec;
using containers::words;

Result<Path> dockerfile_of(const RunningJob& job, const LoadedAction& action) {
  const auto file = platform::resolve(action.directory / action.definition.image);
  if (!platform::is_file(file)) return input_error(concat("File not found: '", file.string(), "'"));
  // A build can read all of the file's folder.
  const auto holds_it = [&](const Path& folder) {
    return platform::is_inside(file, platform::resolve(folder));
  };
  if (std::ranges::any_of(containers::own_folders(job), holds_it)) return file;
  return input_error(concat(file.string(), " is outside the job's own folders"),
                     "Keep it beside the action.");
}

Task<Result<std::string>> provide_image(Launcher& launcher, RunningStep& step,
                                        const LoadedAction& action) {
  if (action.definition.has_dockerfile()) {
    STOKER_CO_LET(file, dockerfile_of(step.job, action));
    co_return co_await launcher.images.build(step, file);
  }
  STOKER_CO_LET(image, containers::image_named(action.definition.image));
  const Spec spec{.image = image};
  co_return co_await launcher.images.pull(step, spec);
}

// All but the image.
Result<Spec> spec_of(const RunningStep& step, const LoadedAction& action, const StringMap& inputs) {
  const auto& definition = action.definition;
  auto scope = step.scope();
  scope.contexts.set("inputs", Value::from_strings(inputs));
  const auto arguments = definition.arguments.evaluate(scope);
  const auto own_variables = definition.environment.evaluate_strings(scope);
  if (!arguments) return template_error(arguments.error(), action.file);
  if (!own_variables) return template_error(own_variables.error(), action.file);

  Spec spec{.entrypoint = stage_of(step.stage, definition)};
  if (spec.entrypoint.empty()) spec.entrypoint = inputs.get("entrypoint");
  if (!definition.arguments) spec.command = split_arguments(inputs.get("args"));
  for (const auto& item : arguments->items()) spec.command.push_back(item.to_string());

  spec.environment.set_all(*own_variables);
  spec.environment = action_environment(step, spec.environment, inputs);
  // What earlier steps have put on PATH is not in this image.
  const auto declared = step.declared_environment();
  const auto* path = (declared.contains("PATH") ? declared : *own_variables).find("PATH");
  spec.environment.erase("PATH");
  if (path != nullptr) spec.environment.set("PATH", *path);
  spec.environment.set("HOME", std::string(containers::kHome));
  return spec;
}

Task<Result<int>> run_container(Launcher& launcher, RunningStep& step, const std::string& id) {
  const auto& engine = launcher.engine;
  STOKER_CO_LET(facts, co_await engine.inspect("container", id));
  if (containers::has_own_user(facts)) STOKER_CO_TRY(containers::open_temp_to_all(step.job));
  const auto client =
      engine.command(words("start", "--attach", id), containers::without_tracking());
  const Stopper stop = [&](platform::ProcessTree& tree) {
    return containers::stop_container(engine, step, id, tree);
  };
  const Execution execution = [&](const platform::OutputHandler& on_output) {
    return supervise(step, client, on_output, stop);
  };
  co_return co_await run_logged(step, execution);
}

}  // namespace

Task<Result<Conclusion>> run_docker_action(RunningStep& step, const LoadedAction& action) {
  begin_stages(step, action, run_docker_action);
  STOKER_CO_LET(inputs, evaluate_inputs(step, action.definition, action.file));
  print_action_header(step, inputs);
  STOKER_CO_LET(spec, spec_of(step, action, inputs));
  STOKER_CO_LET(launcher, co_await step.job.containers->launcher(step));

  step.log.begin_group(concat("Preparing the image ", action.definition.image));
  const auto image = co_await provide_image(*launcher, step, action);
  step.log.end_group();
  if (!image) co_return image.error();

  STOKER_CO_LET(mounts, containers::action_mounts(step.job));
  step.paths = containers::path_map_of(mounts);
  spec.image = *image;
  spec.environment = containers::translate(spec.environment, step.paths);
  spec.options.push_back("--workdir=" + step.paths.inside(step.job.places().workspace.string()));
  launcher->network.lead_to_services(spec.environment, step.log);
  const auto id = co_await launcher->create(step, spec, mounts);
  if (!id) co_return id.error().during("The action's container cannot be made");

  const auto exit_code = co_await run_container(*launcher, step, *id);
  // If it stays, the end of the job removes it or says why not.
  static_cast<void>(co_await containers::remove_container(launcher->engine, *id));
  if (!exit_code) co_return exit_code.error();
  if (*exit_code == 0) co_return Conclusion::success;
  co_return input_error(concat("Docker action failed with exit code ", *exit_code, "."));
}

}  // namespace stoker::worker
