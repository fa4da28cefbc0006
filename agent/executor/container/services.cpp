#include "agent/executor/container/services.hpp"

#include "agent/executor/container/health.hpp"

namespace stoker::executor::containers {
namespace {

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

Task<Result<>> Services::start(const Spec& spec, Log& log, StopToken& stop) {
  const Mounts none;
  log.begin_group(concat("Starting ", spec.id, " service container"));
  const auto container = co_await launcher_.launch(spec, none, log, stop);
  log.end_group();
  if (!container)
    co_return container.error().during(concat("The service ", spec.id, " did not start"));
  services_.push_back({spec.id, spec.image, *container});
  co_return success();
}

Task<Result<Object>> Services::wait_until_ready(Duration limit, Log& log, StopToken& stop) {
  const auto deadline = deadline_for(limit);
  Object described;
  for (auto& service : services_) {
    log.info(concat("Waiting for the service ", service.id));
    const auto facts =
        co_await wait_until_healthy(launcher_.engine, service.container, deadline, limit, stop);
    if (!facts && stop.stop_requested()) co_return facts.error();
    if (!facts) {
      co_await print_log(service, log);
      log.error(concat("Failed to initialize container ", service.image));
      auto error = facts.error();
      error.message = concat("One or more containers failed to start. The service ", service.id,
                             " ", error.message);
      co_return error;
    }
    log.info(concat(service.id, " service is healthy."));
    described.set(service.id, Object{{"id", service.container},
                                     {"ports", published_ports(*facts)},
                                     {"network", launcher_.network.name()}});
  }
  co_return described;
}

Task<> Services::print_log(Service& service, Log& log) {
  if (std::exchange(service.log_is_printed, true)) co_return;
  log.begin_group(concat("Print service container logs: ", service.id));
  const Engine::Call call{.arguments = words("logs", "--tail=10000", service.container),
                          .log = &log};
  static_cast<void>(co_await launcher_.engine.perform(call));  // Its complaint is in the log too.
  log.end_group();
}

Task<> Services::print_logs(Log& log) {
  for (auto& service : services_) co_await print_log(service, log);
}

}  // namespace stoker::executor::containers
