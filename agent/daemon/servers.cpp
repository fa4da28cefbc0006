#include "agent/daemon/servers.hpp"

#include <algorithm>

#include "agent/settings/runner_folder.hpp"
#include "platform/trust_store.hpp"

namespace stoker::daemon {

ServerAccess::ServerAccess(EventLoop& loop, const settings::Settings& settings)
    : client_(loop, settings.worker.network, platform::system_roots),
      forges_(client_, {settings.protocol_version, settings.refusal_timeout, settings.labels}) {}

Result<ServerQueues> open_server_queues(const ServerAccess& access, const Path& directory) {
  const auto jobs = settings::RunnerFolder(directory).jobs();
  ServerQueues queues;
  for (const auto& runner : access.forges().registered_in(directory)) {
    STOKER_LET(opened, runner.forge->open(runner.folder, jobs));
    queues.push_back(std::move(opened));
  }
  return queues;
}

int registered_slots(const ServerQueues& servers) {
  int slots = 0;
  for (const auto& server : servers) slots += server->slots();
  return std::max(slots, 1);
}

}  // namespace stoker::daemon
