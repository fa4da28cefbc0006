#include <algorithm>

#include "agent/cli/options/runner_inputs.hpp"
#include "agent/daemon/api/control_file.hpp"
#include "agent/daemon/servers.hpp"
#include "agent/queue/registration_folders.hpp"
#include "common/text/suggestion.hpp"
#include "platform/system.hpp"
#include "service/manager.hpp"

namespace stoker::cli {
namespace {

Result<queue::RunnerWish> wish_in(const RunnerInputs& inputs, const settings::Settings& given) {
  const auto listed = inputs.labels();
  const auto& labels = listed.empty() ? given.labels : listed;
  if (labels.empty() && inputs.is_on("--no-default-labels"))
    return input_error("with --no-default-labels the runner would have no label", "Add --labels.");
  const auto name = inputs.value("--name");
  const auto work = inputs.value("--work");
  return queue::RunnerWish{
      .name = name.empty() ? given.worker.runner_name : name,
      .uuid = inputs.value("--uuid"),
      .labels = labels,
      .has_default_labels = !inputs.is_on("--no-default-labels"),
      .group = inputs.value("--runnergroup"),
      .work_folder = work.empty() ? queue::registered_work_folder(given.directory) : work,
      .slots = std::max(given.supervisor.slots, 1),
      .is_ephemeral = inputs.is_on("--ephemeral"),
      .replaces = inputs.is_on("--replace"),
      .are_labels_settings = listed.empty() && !labels.empty(),
      .are_slots_settings = inputs.value("--slots").empty() && given.supervisor.slots > 0};
}

Result<int> run_as_service(const RunnerInputs& inputs, const Path& directory, bool is_changed) {
  STOKER_LET(instance, service::Instance::named("", service::Instance::Owner::system));
  STOKER_LET(executable, platform::own_executable());
  STOKER_LET(present, service::status_of(instance));
  if (present && present->directory != directory) {
    return machine_error(
        concat("the service stoker serves ", present->directory.string()),
        "Run \"stoker service install\" with --instance and --dir for a second one.");
  }
  service::Installation wanted{executable, directory, inputs.value("--windowslogonaccount")};
  if (const auto password = inputs.value("--windowslogonpassword"); !password.empty())
    wanted.password = password;
  STOKER_TRY(service::install(instance, wanted));
  if (is_changed) STOKER_TRY(service::stop(instance));
  STOKER_TRY(service::start(instance));
  return print("The service stoker is running.\n");
}

Result<int> register_runners(const Arguments& arguments) {
  const RunnerInputs inputs(arguments);
  STOKER_LET(settings, settings_of(arguments));
  const auto& directory = settings.directory;
  EventLoop loop;
  const daemon::ServerAccess access(loop, settings);
  const auto kind = arguments.value("--kind");
  if (const auto kinds = access.forges().kinds();
      arguments.has("--kind") && std::ranges::count(kinds, kind) == 0)
    return input_error(concat("--kind cannot be \"", kind, '"'), suggest(kind, kinds));
  STOKER_LET(url, inputs.url());
  STOKER_LET(request, inputs.request(directory, url));
  STOKER_LET(wish, wish_in(inputs, settings));
  STOKER_LET(is_changed, loop.run(access.forges().add(kind, request, wish)));

  if (inputs.is_on("--runasservice")) return run_as_service(inputs, directory, is_changed);
  if (!is_changed) return kExitSuccess;
  const auto running = daemon::find_daemon(directory);
  if (running && *running)
    return print(
        "A daemon is running in this folder. Run \"stoker reload\" to take jobs from there.\n");
  return print(concat("Run \"stoker start\" or \"stoker service install\", with --dir ",
                      directory.string(), ".\n"));
}

}  // namespace

Command register_command() {
  std::vector<Option> options{
      {"--url", "URL",
       "The address of a Gitea or Forgejo, or of a repository, organisation or enterprise at "
       "GitHub"},
      {"--uuid", "UUID", "For a runner that was made on Forgejo's page, with its own --token"},
      {"--name", "NAME", "The runner's name (default: the host's)"},
      {"--slots", "N", "Run N jobs at once. At GitHub that takes N runners, NAME-1 to NAME-N"},
      {"--labels", "A,B", "Labels, for Gitea also NAME:docker://IMAGE (default: the setting)",
       true},
      {"--no-default-labels", "",
       "At GitHub, leave out self-hosted, the system's and the processor's"},
      {"--runnergroup", "NAME", "The runner group (default: the default one)"},
      {"--work", "DIR", "Where workspaces are kept, unless work_dir is set"},
      {"--replace", "", "Take the place of runners that have the same names"},
      {"--ephemeral", "", "Run one job, after which the server removes the runner"},
      {"--runasservice", "", "Then install the service and start it"},
      {"--windowslogonaccount", "NAME", "The service's account"},
      {"--windowslogonpassword", "TEXT", "That account's password, on Windows"},
      {"--kind", "KIND", "github, gitea or forgejo (default: found out)"},
      {"--disableupdate", "", "Accepted from config.sh's users. stoker never updates itself"}};
  std::ranges::copy(server_options(), std::back_inserter(options));
  return {"register", "Register this machine with GitHub, Gitea or Forgejo", "", std::move(options),
          register_runners};
}

}  // namespace stoker::cli
