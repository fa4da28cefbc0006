#include <algorithm>

#include "agent/cli/registrations/at_server.hpp"
#include "agent/queue/github/retirement.hpp"

namespace stoker::cli::registrations {
namespace {

namespace github = queue::github;

Result<std::vector<github::NewRunner>> runners_wanted(const Errand& errand) {
  constexpr std::size_t kLongestName = 64;
  STOKER_LET(labels, errand.inputs.labels());
  const github::NewRunner pattern{.name = errand.runner_name(),
                                  .labels = labels,
                                  .has_default_labels = !errand.inputs.is_on("--no-default-labels"),
                                  .is_ephemeral = errand.inputs.is_on("--ephemeral")};
  std::vector runners(static_cast<std::size_t>(std::max(errand.settings.supervisor.slots, 1)),
                      pattern);
  for (std::size_t i = 0; runners.size() > 1 && i < runners.size(); ++i)
    runners[i].name += concat("-", i + 1);
  const auto& name = runners.back().name;
  if (name.size() > kLongestName || name.find_first_of("\"/:<>\\|*?") != std::string::npos)
    return input_error(concat("a runner cannot be named \"", name, '"'),
                       R"(Use up to 64 characters, and none of " / : < > \ | * ?)");
  return runners;
}

// GitHub's own date, if it gives one for this token. Enterprise Server has no such call.
Result<> tell_of_version(const github::Protocol& protocol, const github::Scope& scope,
                         const github::Credential& credential) {
  if (credential.kind == github::Credential::Kind::personal_token) {
    const auto told =
        protocol.client().loop().run(github::ask_for_retirement(protocol, scope, credential.token));
    if (told) STOKER_TRY(print(told->description + ".\n"));
  }
  if (const auto warning = github::age_warning(protocol.version(), WallClock::now()))
    STOKER_TRY(print(concat("warning: ", warning->one_line(), "\n")));
  return success();
}

// Every name is checked before the first runner is made.
Task<Result<>> register_all(github::Registrar& registrar, const Errand& errand,
                            std::vector<github::NewRunner> runners,
                            const std::vector<Present>& earlier) {
  const auto group_name = errand.inputs.value("--runnergroup");
  STOKER_CO_LET(group, co_await registrar.find_group(group_name));
  for (auto& runner : runners) {
    STOKER_CO_LET(existing, co_await registrar.find_runner(runner.name));
    if (existing != 0 && !errand.inputs.is_on("--replace")) {
      co_return input_error(concat("there is already a runner named ", runner.name),
                            "Add --replace to take its place, or choose another --name.");
    }
    runner.group = group;
    runner.replaces = existing;
  }

  const auto& directory = errand.settings.directory;
  const auto work_folder = errand.work_folder();
  const auto folders = folders_for(runners.size(), directory, earlier);
  for (std::size_t i = 0; i < runners.size(); ++i) {
    STOKER_CO_LET(registration, co_await registrar.add(runners[i]));
    registration.folder = folders[i];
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
    if (std::ranges::count(folders, old.folder) == 0) STOKER_CO_TRY(forget(old.folder, directory));
  }
  co_return success();
}

}  // namespace

Result<> register_at_github(const Errand& errand, const github::Scope& scope) {
  STOKER_LET(runners, runners_wanted(errand));
  STOKER_LET(earlier,
             make_room(errand.settings.directory, scope.url, errand.inputs.is_on("--replace")));
  STOKER_TRY(tell_of_version(errand.access.github(), scope, errand.credential));
  github::Registrar registrar(errand.access.github(), scope);
  auto done =
      errand.loop().run(registrar.sign_in(errand.credential, github::Registrar::Purpose::add));
  if (done) done = errand.loop().run(register_all(registrar, errand, runners, earlier));
  return done ? done : done.error().during(concat("cannot register with ", scope.url));
}

Result<> remove_at_github(const Errand& errand, const std::vector<Present>& runners) {
  STOKER_LET(scope, errand.inputs.scope(runners.front().url));
  github::Registrar registrar(errand.access.github(), scope);
  auto done =
      errand.loop().run(registrar.sign_in(errand.credential, github::Registrar::Purpose::remove));
  // The first goes last, since it also says where the work folder is.
  for (auto one = runners.rbegin(); done && one != runners.rend(); ++one) {
    done = errand.loop().run(registrar.remove(one->id));
    if (done) done = forget(one->folder, errand.settings.directory);
    if (done) STOKER_TRY(print(concat("Removed ", one->name, " from ", one->url, ".\n")));
  }
  return done;
}

}  // namespace stoker::cli::registrations
