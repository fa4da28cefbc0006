#include "agent/worker/containers/startup.hpp"

#include "agent/worker/containers/container_site.hpp"
#include "agent/worker/containers/health.hpp"

namespace stoker::worker::containers {
namespace {

// Gives the container's id.
Task<Result<std::string>> launch(Launcher& launcher, RunningStep& step, Spec spec,
                                 const Mounts& mounts) {
  STOKER_CO_LET(image, co_await launcher.images.pull(step, spec));
  spec.image = image;
  STOKER_CO_LET(id, co_await launcher.create(step, spec, mounts));
  const Engine::Call start{words("start", id), without_tracking()};
  STOKER_CO_TRY(co_await launcher.engine.perform(start));
  step.log.info(concat("Started ", image, " as ", id));
  co_return id;
}

Task<std::string> default_shell_of(const Engine& engine, const Job& job, const std::string& id) {
  if (!job.prefers_bash) co_return "sh";
  const auto has_bash = co_await engine.ask(words("exec", id, "bash", "-c", ":"));
  co_return has_bash ? "bash -e {0}" : "sh";
}

// From each port of the container to the one that it has on this machine.
Object published_ports(const Value& facts) {
  Object ports;
  for (const auto& [port, bindings] : facts["NetworkSettings"]["Ports"].members()) {
    if (!bindings.items().empty())
      ports.set(port.substr(0, port.find('/')), bindings.items().front()["HostPort"]);
  }
  return ports;
}

}  // namespace

Task<Result<>> start_job_container(Launcher& launcher, RunningStep& step, Spec spec) {
  STOKER_CO_LET(mounts, job_container_mounts(step.job));
  const auto paths = path_map_of(mounts);
  spec.environment = translate(spec.environment, paths);
  if (!spec.environment.contains("HOME")) spec.environment.set("HOME", std::string(kHome));
  spec.options.push_back("--workdir=" + paths.inside(step.job.places().workspace.string()));
  spec.entrypoint = "tail";
  spec.command = words("-f", "/dev/null");

  step.log.begin_group("Starting job container");
  const auto id = co_await launch(launcher, step, spec, mounts);
  step.log.end_group();
  if (!id) co_return id.error().during("The job's container did not start");
  STOKER_CO_LET(facts, co_await launcher.engine.inspect("container", *id));
  if (!facts["State"]["Running"].truthy()) {
    co_return machine_error(
        concat("The job's container has ended with exit code ",
               facts["State"]["ExitCode"].to_string()),
        "Check that its image is built for this machine, and can run \"tail -f /dev/null\".");
  }
  step.job.describe("container", Object{{"id", *id}, {"network", launcher.network.name()}});
  const auto shell = co_await default_shell_of(launcher.engine, step.job.order.job, *id);
  step.job.site = container_site(launcher, {facts, std::move(mounts), spec.has_own_network, shell});
  co_return success();
}

Task<Result<>> Services::start(RunningStep& step, const Spec& spec) {
  const Mounts none;
  step.log.begin_group(concat("Starting ", spec.id, " service container"));
  const auto container = co_await launch(launcher_, step, spec, none);
  step.log.end_group();
  if (!container)
    co_return container.error().during(concat("The service ", spec.id, " did not start"));
  services_.push_back({spec.id, spec.image, *container});
  co_return success();
}

Task<Result<>> Services::wait_until_ready(RunningStep& step) {
  const auto deadline = deadline_for(step.job.order.settings.containers.start_timeout);
  Object described;
  for (auto& service : services_) {
    step.log.info(concat("Waiting for the service ", service.id));
    const auto facts =
        co_await wait_until_healthy(launcher_.engine, step, service.container, deadline);
    if (!facts && step.stopped) co_return facts.error();
    if (!facts) {
      co_await print_log(service, step.log);
      step.log.error(concat("Failed to initialize container ", service.image));
      auto error = facts.error();
      error.message = concat("One or more containers failed to start. The service ", service.id,
                             " ", error.message);
      co_return error;
    }
    step.log.info(concat(service.id, " service is healthy."));
    described.set(service.id, Object{{"id", service.container},
                                     {"ports", published_ports(*facts)},
                                     {"network", launcher_.network.name()}});
  }
  if (!services_.empty()) step.job.describe("services", std::move(described));
  co_return success();
}

Task<> Services::print_log(Service& service, StepLog& log) {
  if (std::exchange(service.log_is_printed, true)) co_return;
  log.begin_group(concat("Print service container logs: ", service.id));
  const Engine::Call call{.arguments = words("logs", "--tail=10000", service.container),
                          .log = &log};
  static_cast<void>(co_await launcher_.engine.perform(call));  // Its complaint is in the log too.
  log.end_group();
}

Task<> Services::print_logs(StepLog& log) {
  for (auto& service : services_) co_await print_log(service, log);
}

}  // namespace stoker::worker::containers
