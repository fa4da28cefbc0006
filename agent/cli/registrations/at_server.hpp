#pragma once

#include "agent/cli/options/runner_inputs.hpp"
#include "agent/cli/registrations/present.hpp"
#include "agent/daemon/servers.hpp"
#include "agent/queue/gitea/registrar.hpp"

// What `register` and `remove` do at each kind of server. All print what they have done.
namespace stoker::cli::registrations {

struct Errand {
  const RunnerInputs& inputs;
  const settings::Settings& settings;
  const daemon::ServerAccess& access;
  queue::github::Credential credential;

  [[nodiscard]] EventLoop& loop() const { return access.client().loop(); }
  [[nodiscard]] std::string runner_name() const {
    const auto given = inputs.value("--name");
    return given.empty() ? settings.worker.runner_name : given;
  }
  [[nodiscard]] std::string work_folder() const {
    const auto given = inputs.value("--work");
    return given.empty() ? queue::registered_work_folder(settings.directory) : given;
  }
};

Result<> register_at_github(const Errand& errand, const queue::github::Scope& scope);
Result<> register_at_gitea(const Errand& errand, const queue::gitea::Instance& instance);

// `runners` are all of one server.
Result<> remove_at_github(const Errand& errand, const std::vector<Present>& runners);
Result<> remove_at_gitea(const Errand& errand, const std::vector<Present>& runners);

}  // namespace stoker::cli::registrations
