#include "agent/daemon/servers.hpp"

#include "agent/daemon/runner_folder.hpp"
#include "platform/trust_store.hpp"

namespace stoker::daemon {

namespace github = queue::github;

ServerAccess::ServerAccess(EventLoop& loop, const Settings& settings)
    : client_(loop, settings.worker.network, platform::system_roots),
      github_(client_, settings.protocol_version) {}

Result<ServerQueues> open_server_queues(const ServerAccess& access, const Path& directory) {
  STOKER_LET(registrations, github::load_registrations(directory));
  ServerQueues queues;
  for (auto& registration : registrations) {
    queues.push_back(std::make_unique<github::GitHubQueue>(access.github(), std::move(registration),
                                                           RunnerFolder(directory).jobs()));
  }
  return queues;
}

Result<> adopt_jit_configuration(std::string_view encoded, const Path& directory) {
  STOKER_LET(wanted, github::decode_jit_configuration(encoded, directory));
  STOKER_LET(present, github::load_registrations(directory));
  for (const auto& registration : present) {
    // A restart with the same one must find its session and its job.
    if (registration.client_id == wanted.client_id) return success();
    if (registration.is_ephemeral && !platform::path_exists(github::job_note(registration.folder)))
      continue;
    return input_error(concat(directory.string(), " is in use by the runner ", registration.name),
                       "Give --jitconfig a --dir of its own, or run \"stoker remove\" first.");
  }
  return github::save(wanted);
}

}  // namespace stoker::daemon
