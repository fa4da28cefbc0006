#include "service/manager.hpp"

#include <unistd.h>

#include "platform/files.hpp"
#include "platform/system.hpp"
#include "service/linux/account.hpp"
#include "service/linux/systemctl.hpp"
#include "service/linux/unit.hpp"

namespace stoker::service {
namespace {

Status::State state_in(const StringMap& properties) {
  const auto& state = properties.get("ActiveState");
  if (state == "active" || state == "reloading") return Status::State::running;
  if (state == "activating") return Status::State::starting;
  if (state == "deactivating") return Status::State::stopping;
  return state == "failed" ? Status::State::failed : Status::State::stopped;
}

Result<Systemctl> reach_installed(const Instance& instance) {
  STOKER_LET(systemctl, Systemctl::reach(instance, Systemctl::Intent::change));
  STOKER_LET(status, status_of(instance));
  if (!status) return instance.not_installed();
  return systemctl;
}

}  // namespace

Result<std::optional<Status>> status_of(const Instance& instance) {
  STOKER_LET(systemctl, Systemctl::reach(instance, Systemctl::Intent::look));
  STOKER_LET(properties, systemctl.properties());
  if (properties.get("LoadState") == "not-found") return std::optional<Status>();

  const auto unit = platform::read_file(properties.get("FragmentPath"), kLargestUnit);
  Status status{.state = state_in(properties),
                .starts_at_boot = properties.get("UnitFileState") == "enabled",
                .pid = parse_integer(properties.get("MainPID")).value_or(0),
                .directory = directory_in_unit(unit ? *unit : ""),
                .account = properties.get("User"),
                .job_user = job_user_in_unit(unit ? *unit : "")};
  if (status.account.empty()) status.account = instance.is_users() ? platform::user_name() : "root";
  if (status.pid != 0) status.detail = properties.get("StatusText");
  if (status.state == Status::State::failed)
    status.detail = concat("See \"", systemctl.journal_command(), "\".");
  return std::optional(std::move(status));
}

Result<> start(const Instance& instance) {
  STOKER_LET(systemctl, reach_installed(instance));
  const auto started = systemctl.unit("start");
  if (started) return success();
  const auto said = systemctl.last_words();
  return machine_error(concat("the service ", instance.service_name(), " did not start. ",
                              said.empty() ? started.error().message : "It said:\n" + said),
                       concat("Its whole log: ", systemctl.journal_command()));
}

Result<> stop(const Instance& instance) {
  STOKER_LET(systemctl, reach_installed(instance));
  STOKER_TRY(systemctl.unit("stop"));
  return success();
}

std::string job_user_in(const Path& directory) {
  if (!platform::is_folder("/run/systemd/system")) return {};
  const auto units = run_system_tool(
      "systemctl", {"--system", "--no-legend", "list-unit-files", "stoker*.service"});
  if (!units) return {};
  for (const auto line : split_lines(*units)) {
    const auto unit = line.substr(0, line.find('.'));
    const auto name = split_once(unit, "-").value_or(Halves()).after;
    const auto instance = Instance::named(std::string(name), Instance::Owner::system);
    if (!instance) continue;
    const auto status = status_of(*instance);
    if (status && *status && platform::resolve((*status)->directory) == directory)
      return (*status)->job_user;
  }
  return {};
}

Result<> act_as(const std::string& job_user, StringMap& environment) {
  if (::geteuid() != 0) return success();
  STOKER_LET(account, existing_account(job_user));
  if (::chdir("/") != 0 || !become(account))
    return machine_error(concat("cannot become ", job_user));
  environment.set("HOME", account.home.string());
  return success();
}

}  // namespace stoker::service
