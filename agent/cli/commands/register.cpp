#include <algorithm>

#include "agent/cli/registrations/at_server.hpp"
#include "agent/daemon/api/control_file.hpp"
#include "common/text/suggestion.hpp"
#include "platform/system.hpp"
#include "service/manager.hpp"

namespace stoker::cli {
namespace {

// So that GitHub is not asked in another's protocol, which it would only refuse.
bool is_plainly_github(const queue::github::Scope& scope,
                       const queue::github::Credential& credential) {
  constexpr std::size_t kShortestGiteaToken = 40;  // Of those that it makes itself.
  return scope.is_hosted || credential.kind == queue::github::Credential::Kind::personal_token ||
         credential.token.size() < kShortestGiteaToken;
}

Result<> register_at(const std::string& url, const std::string& kind,
                     const registrations::Errand& errand) {
  const auto scope = errand.inputs.scope(url);
  const bool has_uuid = !errand.inputs.value("--uuid").empty();
  if (kind == "github" && has_uuid)
    return input_error("GitHub's runners have no UUID", "Leave --uuid out.");
  if (kind == "github" && !scope) return scope.error();
  if (kind == "github" ||
      (kind.empty() && !has_uuid && scope && is_plainly_github(*scope, errand.credential)))
    return register_at_github(errand, *scope);

  const auto instance = errand.loop().run(queue::gitea::find_instance(errand.access.client(), url));
  if (!instance) return instance.error().during("cannot register");
  if (*instance) return register_at_gitea(errand, **instance);
  if (kind.empty() && !has_uuid && scope) return register_at_github(errand, *scope);
  return input_error(concat("--url: the server does not answer as Gitea or Forgejo does",
                            kind.empty() ? ", and for GitHub the URL is not that of a repository, "
                                           "an organisation or an enterprise"
                                         : ""),
                     "Check the URL, and that the server has Actions enabled.");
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
  const auto kind = arguments.value("--kind");
  if (const Strings kinds{"github", "gitea", "forgejo"};
      arguments.has("--kind") && std::ranges::count(kinds, kind) == 0)
    return input_error(concat("--kind cannot be \"", kind, '"'), suggest(kind, kinds));
  STOKER_LET(url, inputs.url());
  STOKER_LET(credential, inputs.credential());
  EventLoop loop;
  const daemon::ServerAccess access(loop, settings);
  STOKER_TRY(register_at(url, kind, {inputs, settings, access, credential}));

  if (inputs.is_on("--runasservice")) return run_as_service(inputs, directory);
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
      {"--labels", "A,B", "Labels. For Gitea also NAME:docker://IMAGE", true},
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
