#include <algorithm>

#include "agent/cli/registrations/at_server.hpp"

namespace stoker::cli {
namespace {

using registrations::Present;

// A runner of Gitea may also be named by the URL of its organisation or repository.
bool is_named_by(const Present& runner, std::string_view url) {
  const auto own = to_lower(http::below(runner.url, ""));
  const auto given = to_lower(http::below(url, ""));
  return runner.is_gitea ? given.starts_with(own) : given == own;
}

// One token is good for one server.
Result<std::vector<Present>> runners_meant(std::vector<Present> runners, const std::string& url,
                                           bool is_local) {
  StringMap servers;
  for (const auto& runner : runners) {
    if (runner.unusable && !is_local && url.empty()) return *runner.unusable;
    if (!runner.unusable) servers.set(runner.url, "");
  }
  const auto choices = concat("Give --url one of these: ", join(servers.keys(), ", "));
  if (url.empty() && !is_local && servers.size() > 1)
    return input_error("the folder is registered with several servers", choices);
  if (!url.empty())
    std::erase_if(runners, [&](const Present& runner) { return !is_named_by(runner, url); });
  if (runners.empty())
    return input_error("the folder has no registration with that --url", choices);
  return runners;
}

Result<int> remove_runners(const Arguments& arguments) {
  const RunnerInputs inputs(arguments);
  STOKER_LET(settings, settings_of(arguments));
  const auto present = registrations::present_in(settings.directory);
  if (present.empty()) return print(concat(settings.directory.string(), " has no registration.\n"));
  const bool is_local = inputs.is_on("--local");
  STOKER_LET(runners, runners_meant(present, arguments.value("--url"), is_local));
  if (is_local) {
    for (const auto& runner : runners)
      STOKER_TRY(registrations::forget(runner.folder, settings.directory));
    return print(concat("Forgot ", runners.size(),
                        " registration(s). The server lists them until they are removed there.\n"));
  }

  STOKER_LET(credential, inputs.credential());
  EventLoop loop;
  const daemon::ServerAccess access(loop, settings);
  const registrations::Errand errand{inputs, settings, access, credential};
  const auto removed = runners.front().is_gitea ? remove_at_gitea(errand, runners)
                                                : remove_at_github(errand, runners);
  if (removed) return kExitSuccess;
  return removed.error().during(concat("cannot remove the runner from ", runners.front().url));
}

}  // namespace

Command remove_command() {
  auto options = server_options();
  options.push_back({"--url", "URL",
                     "Which server, if the folder has several. For Gitea, also the runner's "
                     "organisation or repository"});
  options.push_back({"--local", "", "Only delete the keys here, and tell the server nothing"});
  return {"remove", "Remove this folder's runners from their server", "", std::move(options),
          remove_runners};
}

}  // namespace stoker::cli
