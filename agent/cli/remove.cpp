#include "agent/cli/runner_inputs.hpp"
#include "agent/daemon/servers.hpp"
#include "platform/files.hpp"

namespace stoker::cli {
namespace {

namespace github = queue::github;

Result<> forget(const Path& folder, const Path& directory) {
  return folder == directory ? github::erase_registration(folder) : platform::remove_tree(folder);
}

Result<> remove_at_server(const RunnerInputs& inputs, const daemon::Settings& settings) {
  STOKER_LET(registrations, github::load_registrations(settings.directory));
  STOKER_LET(scope, inputs.scope(registrations.front().url));
  STOKER_LET(credential, inputs.credential());
  EventLoop loop;
  const daemon::ServerAccess access(loop, settings);
  github::Registrar registrar(access.github(), scope);
  auto done = loop.run(registrar.sign_in(credential, github::Registrar::Purpose::remove));
  // The first goes last, since it also says where the work folder is.
  for (auto one = registrations.rbegin(); done && one != registrations.rend(); ++one) {
    done = loop.run(registrar.remove(one->id));
    if (done) done = forget(one->folder, settings.directory);
    if (done) STOKER_TRY(print(concat("Removed ", one->name, " from ", one->url, ".\n")));
  }
  return done ? done : done.error().during(concat("cannot remove the runner from ", scope.url));
}

Result<int> remove_runners(const Arguments& arguments) {
  const RunnerInputs inputs(arguments);
  STOKER_LET(settings, settings_of(arguments));
  const auto folders = github::registration_folders(settings.directory);
  if (folders.empty()) return print(concat(settings.directory.string(), " has no registration.\n"));
  if (!inputs.is_on("--local")) {
    STOKER_TRY(remove_at_server(inputs, settings));
    return kExitSuccess;
  }
  for (const auto& folder : folders) STOKER_TRY(forget(folder, settings.directory));
  return print(concat("Forgot ", folders.size(),
                      " registration(s). GitHub lists them until they are removed there.\n"));
}

}  // namespace

Command remove_command() {
  auto options = server_options();
  options.push_back({"--local", "", "Only delete the keys here, and tell GitHub nothing"});
  return {"remove", "Remove this folder's runners from GitHub", "", std::move(options),
          remove_runners};
}

}  // namespace stoker::cli
