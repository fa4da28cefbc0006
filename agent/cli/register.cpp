#include <algorithm>

#include "agent/cli/runner_inputs.hpp"
#include "agent/daemon/control_file.hpp"
#include "agent/daemon/servers.hpp"
#include "platform/files.hpp"
#include "platform/system.hpp"
#include "service/manager.hpp"

namespace stoker::cli {
namespace {

namespace github = queue::github;

Result<std::vector<github::NewRunner>> runners_wanted(const Arguments& arguments,
                                                      const RunnerInputs& inputs,
                                                      const daemon::Settings& settings) {
  constexpr std::size_t kLongestName = 64;
  github::NewRunner pattern{.name = inputs.value("--name"),
                            .has_default_labels = !inputs.is_on("--no-default-labels"),
                            .is_ephemeral = inputs.is_on("--ephemeral")};
  if (pattern.name.empty()) pattern.name = settings.worker.runner_name;
  const auto labels =
      arguments.has("--labels") ? join(arguments.all("--labels"), ",") : inputs.value("--labels");
  for (const auto label : split(labels, ',')) {
    if (!trim(label).empty()) pattern.labels.emplace_back(trim(label));
  }
  if (pattern.labels.empty() && !pattern.has_default_labels)
    return input_error("with --no-default-labels the runner would have no label", "Add --labels.");

  std::vector runners(static_cast<std::size_t>(std::max(settings.slots, 1)), pattern);
  for (std::size_t i = 0; runners.size() > 1 && i < runners.size(); ++i)
    runners[i].name += concat("-", i + 1);
  const auto& name = runners.back().name;
  if (name.size() > kLongestName || name.find_first_of("\"/:<>\\|*?") != std::string::npos)
    return input_error(concat("a runner cannot be named \"", name, '"'),
                       R"(Use up to 64 characters, and none of " / : < > \ | * ?)");
  return runners;
}

// Before the server hears of it, so that no runner is made whose key cannot be kept.
Result<> check_folder(const Path& directory, const github::Scope& scope, bool replaces) {
  auto usable = platform::make_private_directory(directory);
  const auto probe = directory / ".probe";
  if (usable) usable = platform::replace_private_file(probe, "", platform::Durability::cached);
  if (usable) usable = platform::remove_tree(probe);
  if (!usable) return usable.error().advising("Give --dir a folder that you can write to.");
  for (const auto& folder : github::registration_folders(directory)) {
    const auto present = github::load_registration(folder);
    if (platform::path_exists(github::job_note(folder)))
      return machine_error(concat("a job in ", directory.string(), " has not ended"),
                           "Let the daemon finish it, or run \"stoker remove --local\".");
    if (replaces && (!present || equals_ignoring_case(present->url, scope.url))) continue;
    STOKER_TRY(present);
    return input_error(concat(directory.string(), " is already registered as ", present->name,
                              " with ", present->url),
                       replaces ? "Run \"stoker remove\" first, or choose another --dir."
                                : "Add --replace to register it anew, or choose another --dir.");
  }
  return success();
}

// Every name is checked before the first runner is made.
Task<Result<>> register_all(github::Registrar& registrar, const RunnerInputs& inputs,
                            const Path& directory, std::vector<github::NewRunner> runners) {
  const auto group_name = inputs.value("--runnergroup");
  STOKER_CO_LET(group, co_await registrar.find_group(group_name));
  for (auto& runner : runners) {
    STOKER_CO_LET(existing, co_await registrar.find_runner(runner.name));
    if (existing != 0 && !inputs.is_on("--replace")) {
      co_return input_error(concat("there is already a runner named ", runner.name),
                            "Add --replace to take its place, or choose another --name.");
    }
    runner.group = group;
    runner.replaces = existing;
  }

  auto work_folder = inputs.value("--work");
  if (work_folder.empty()) work_folder = github::registered_work_folder(directory);
  std::vector<github::Registration> earlier;
  for (const auto& folder : github::registration_folders(directory)) {
    auto old = github::load_registration(folder);
    earlier.push_back(old ? std::move(*old) : github::Registration{.folder = folder});
  }
  int number = 0;
  for (const auto& runner : runners) {
    STOKER_CO_LET(registration, co_await registrar.add(runner));
    registration.folder = github::registration_folder(directory, ++number);
    registration.work_folder = work_folder.empty() ? "_work" : work_folder;
    STOKER_CO_TRY(github::save(registration));
    STOKER_CO_TRY(print(concat("Registered ", registration.name, " with ", registration.url,
                               " in the group ", group.name, ".\n")));
  }
  // Only now, so that a failure above leaves the folder with runners that work.
  for (const auto& old : earlier) {
    if (old.id != 0 && std::ranges::count(runners, old.id, &github::NewRunner::replaces) == 0) {
      STOKER_CO_TRY(co_await registrar.remove(old.id));
      STOKER_CO_TRY(print(concat("Removed ", old.name, ", which this folder held before.\n")));
    }
    const bool is_surplus =
        parse_integer(old.folder.filename().string()).value_or(INT64_MAX) > number;
    if (old.folder != directory && is_surplus) STOKER_CO_TRY(platform::remove_tree(old.folder));
  }
  co_return success();
}

Result<int> run_as_service(const RunnerInputs& inputs, const Path& directory) {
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
  STOKER_TRY(service::stop(instance));
  STOKER_TRY(service::start(instance));
  return print("The service stoker is running.\n");
}

Result<int> register_runners(const Arguments& arguments) {
  const RunnerInputs inputs(arguments);
  STOKER_LET(settings, settings_of(arguments));
  const auto& directory = settings.directory;
  if (arguments.has("--kind") && arguments.value("--kind") != "github")
    return input_error("--kind can only be github in this version", "Leave it out.");
  STOKER_LET(runners, runners_wanted(arguments, inputs, settings));
  STOKER_LET(scope, inputs.scope(inputs.value("--url")));
  STOKER_LET(credential, inputs.credential());
  STOKER_TRY(check_folder(directory, scope, inputs.is_on("--replace")));

  EventLoop loop;
  const daemon::ServerAccess access(loop, settings);
  github::Registrar registrar(access.github(), scope);
  auto done = loop.run(registrar.sign_in(credential, github::Registrar::Purpose::add));
  if (done) done = loop.run(register_all(registrar, inputs, directory, runners));
  if (!done) return done.error().during(concat("cannot register with ", scope.url));

  if (inputs.is_on("--runasservice")) return run_as_service(inputs, directory);
  const auto running = daemon::find_daemon(directory);
  if (running && *running)
    return print("A daemon is running in this folder. Restart it to take jobs from there.\n");
  return print(concat("Run \"stoker start\" or \"stoker service install\", with --dir ",
                      directory.string(), ".\n"));
}

}  // namespace

Command register_command() {
  std::vector<Option> options{
      {"--url", "URL", "The repository, organisation or enterprise"},
      {"--name", "NAME", "The runner's name (default: the host's)"},
      {"--slots", "N", "Register N runners, named NAME-1 to NAME-N, to run N jobs at once"},
      {"--labels", "A,B", "Labels beside self-hosted, the system's and the processor's", true},
      {"--no-default-labels", "", "Leave those three out"},
      {"--runnergroup", "NAME", "The runner group (default: the default one)"},
      {"--work", "DIR", "Where workspaces are kept, unless work_dir is set"},
      {"--replace", "", "Take the place of runners that have the same names"},
      {"--ephemeral", "", "Run one job, after which GitHub removes the runner"},
      {"--runasservice", "", "Then install the service and start it"},
      {"--windowslogonaccount", "NAME", "The service's account"},
      {"--windowslogonpassword", "TEXT", "That account's password, on Windows"},
      {"--kind", "KIND", "The kind of server: github"},
      {"--disableupdate", "", "Accepted from config.sh's users. stoker never updates itself"}};
  std::ranges::copy(server_options(), std::back_inserter(options));
  return {"register", "Register this machine with GitHub", "", std::move(options),
          register_runners};
}

}  // namespace stoker::cli
