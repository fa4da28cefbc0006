#include "agent/daemon/servers.hpp"

#include "agent/queue/gitea/gitea_queue.hpp"
#include "agent/queue/github/github_queue.hpp"
#include "agent/settings/runner_folder.hpp"
#include "platform/trust_store.hpp"

namespace stoker::daemon {

namespace gitea = queue::gitea;
namespace github = queue::github;

ServerAccess::ServerAccess(EventLoop& loop, const settings::Settings& settings)
    : client_(loop, settings.worker.network, platform::system_roots),
      github_(client_, settings.protocol_version, settings.refusal_timeout) {}

Result<ServerQueues> open_server_queues(const ServerAccess& access, const Path& directory) {
  const auto jobs = settings::RunnerFolder(directory).jobs();
  ServerQueues queues;
  for (const auto& folder : queue::registration_folders(directory)) {
    if (gitea::is_registered_in(folder)) {
      STOKER_LET(runner, gitea::load_registration(folder));
      queues.push_back(std::make_unique<gitea::GiteaQueue>(access.client(), runner, jobs));
    } else {
      STOKER_LET(runner, github::load_registration(folder));
      queues.push_back(
          std::make_unique<github::GitHubQueue>(access.github(), std::move(runner), jobs));
    }
  }
  return queues;
}

int registered_slots(const ServerQueues& servers) {
  int slots = 0;
  for (const auto& server : servers) slots += server->slots();
  return std::max(slots, 1);
}

Result<> adopt_jit_configuration(std::string_view encoded, const Path& directory) {
  STOKER_LET(wanted, github::decode_jit_configuration(encoded, directory));
  const auto in_use_by = [&](std::string_view whom) {
    return input_error(concat(directory.string(), " is in use by ", whom),
                       "Give --jitconfig a --dir of its own, or run \"stoker remove\" first.");
  };
  for (const auto& folder : queue::registration_folders(directory)) {
    if (gitea::is_registered_in(folder)) return in_use_by("a runner of Gitea or Forgejo");
    STOKER_LET(present, github::load_registration(folder));
    // A restart with the same one must find its session and its job.
    if (present.client_id == wanted.client_id) return success();
    if (!present.is_ephemeral || queue::has_unfinished_job(folder))
      return in_use_by(concat("the runner ", present.name));
  }
  return github::save(wanted);
}

}  // namespace stoker::daemon
