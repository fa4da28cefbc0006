#include "agent/queue/forges/github_forge.hpp"

#include <algorithm>
#include <set>

#include "agent/queue/forges/folder_choice.hpp"
#include "agent/queue/github/github_queue.hpp"
#include "agent/queue/github/registering/registrar.hpp"
#include "agent/queue/github/registering/retirement.hpp"
#include "agent/queue/github/sign_in.hpp"
#include "platform/system.hpp"

namespace stoker::queue {
namespace {

using namespace std::chrono_literals;

Result<github::Scope> scope_of(std::string_view url, const ForgeRequest& request) {
  return github::Scope::parse(url, request.is_enterprise_server);
}

github::Credential credential_of(const ForgeRequest& request) {
  using enum github::Credential::Kind;
  return {request.is_personal_token ? personal_token : runner_token, request.token};
}

// One for each slot.
Result<std::vector<github::NewRunner>> runners_for(const RunnerWish& wish) {
  constexpr std::size_t kLongestName = 64;
  if (!wish.uuid.empty()) return input_error("GitHub's runners have no UUID", "Leave --uuid out.");
  const github::NewRunner pattern{.name = wish.name,
                                  .labels = wish.labels,
                                  .has_default_labels = wish.has_default_labels,
                                  .is_ephemeral = wish.is_ephemeral};
  std::vector runners(static_cast<std::size_t>(wish.slots), pattern);
  for (std::size_t i = 0; runners.size() > 1 && i < runners.size(); ++i)
    runners[i].name += concat("-", i + 1);
  const auto& name = runners.back().name;
  if (name.size() > kLongestName || name.find_first_of("\"/:<>\\|*?") != std::string::npos)
    return input_error(concat("a runner cannot be named \"", name, '"'),
                       R"(Use up to 64 characters, and none of " / : < > \ | * ?)");
  return runners;
}

// GitHub minds neither their order nor their case.
Strings label_set_of(const RunnerWish& wish) {
  const auto& system = platform::system();
  std::set<std::string> labels;
  if (wish.has_default_labels)
    labels = {"self-hosted", to_lower(system.os), to_lower(system.architecture)};
  for (const auto& label : wish.labels) labels.insert(to_lower(label));
  return Strings(labels.begin(), labels.end());
}

// Every name is checked before the first runner is made.
Task<Result<>> find_places(github::Registrar& registrar, const RunnerWish& wish,
                           std::vector<github::NewRunner>& runners) {
  STOKER_CO_LET(group, co_await registrar.find_group(wish.group));
  for (auto& runner : runners) {
    STOKER_CO_LET(existing, co_await registrar.find_runner(runner.name));
    if (existing != 0 && !wish.replaces) {
      co_return input_error(concat("there is already a runner named ", runner.name),
                            "Add --replace to take its place, or choose another --name.");
    }
    runner.group = group;
    runner.replaces = existing;
  }
  co_return success();
}

Task<Result<>> add_all(github::Registrar& registrar, const ForgeRequest& request,
                       const RunnerWish& wish, std::vector<github::NewRunner> runners,
                       const std::vector<Registered>& earlier) {
  const auto credential = credential_of(request);
  STOKER_CO_TRY(co_await registrar.sign_in(credential, github::Registrar::Purpose::add));
  STOKER_CO_TRY(co_await find_places(registrar, wish, runners));
  const auto folders = folders_for(runners.size(), request.directory, earlier);
  for (std::size_t i = 0; i < runners.size(); ++i) {
    STOKER_CO_LET(made, co_await registrar.add(runners[i]));
    made.folder = folders[i];
    made.work_folder = wish.work_folder.empty() ? "_work" : wish.work_folder;
    made.labels = label_set_of(wish);
    STOKER_CO_TRY(github::save(made));
    STOKER_CO_TRY(request.tell(concat("Registered ", made.name, " with ", made.url,
                                      " in the group ", runners[i].group.name, ".")));
  }
  // Only now, so that a failure above leaves the folder with runners that work.
  for (const auto& old : earlier) {
    if (old.id != 0 && std::ranges::count(runners, old.id, &github::NewRunner::replaces) == 0) {
      STOKER_CO_TRY(co_await registrar.remove(old.id));
      STOKER_CO_TRY(request.tell(concat("Removed ", old.name, ", which this folder held before.")));
    }
    if (std::ranges::count(folders, old.folder) == 0)
      STOKER_CO_TRY(forget_registration(old.folder, request.directory));
  }
  co_return success();
}

class GitHubForge final : public Forge {
 public:
  explicit GitHubForge(github::Protocol protocol) : protocol_(std::move(protocol)) {}

  [[nodiscard]] Strings kinds() const override { return {"github"}; }

  // So that GitHub is not asked in another's protocol, which it would only refuse.
  [[nodiscard]] bool claims(const ForgeRequest& request,
                            const RunnerWish& /*wish*/) const override {
    constexpr std::size_t kShortestOtherToken = 40;  // Of those that other servers make themselves.
    const auto scope = scope_of(request.url, request);
    return scope && (scope->is_hosted || request.is_personal_token ||
                     request.token.size() < kShortestOtherToken);
  }

  [[nodiscard]] Task<Result<std::optional<Server>>> find(
      const ForgeRequest& request) const override {
    std::optional<Server> server;
    if (const auto scope = scope_of(request.url, request)) server = Server{scope->url, "GitHub"};
    co_return server;
  }

  [[nodiscard]] Error mismatch(const ForgeRequest& request) const override {
    auto error = scope_of(request.url, request).error();
    error.message.insert(0, "for GitHub ");
    return error;
  }

  [[nodiscard]] Task<Result<>> add(const Server& server, const ForgeRequest& request,
                                   const RunnerWish& wish,
                                   const std::vector<Registered>& earlier) const override {
    STOKER_CO_LET(scope, scope_of(request.url, request));
    STOKER_CO_LET(runners, runners_for(wish));
    STOKER_CO_TRY(co_await tell_of_version(scope, request));
    github::Registrar registrar(protocol_, scope);
    const auto added = co_await add_all(registrar, request, wish, std::move(runners), earlier);
    if (!added) co_return added.error().during(concat("cannot register with ", server.url));
    co_return success();
  }

  [[nodiscard]] Result<Strings> differences(const std::vector<Registered>& runners,
                                            const Server& /*server*/, const ForgeRequest& request,
                                            const RunnerWish& wish) const override {
    STOKER_LET(wanted, runners_for(wish));
    STOKER_LET(first, github::load_registration(runners.front().folder));
    Strings found;
    if (runners.size() != wanted.size()) {
      found.emplace_back("slots");
    } else if (!std::ranges::is_permutation(runners, wanted, {}, &Registered::name,
                                            &github::NewRunner::name)) {
      found.emplace_back("name");
    }
    if (!first.labels.empty() && first.labels != label_set_of(wish)) found.emplace_back("labels");
    if (!wish.group.empty() && !equals_ignoring_case(first.group_name, wish.group))
      found.emplace_back("runner group");
    if (first.is_ephemeral != wish.is_ephemeral) found.emplace_back("--ephemeral");
    if (!wish.has_work_folder(first.work_folder)) found.emplace_back("work folder");
    if (found.empty() && first.labels.empty()) {
      STOKER_TRY(request.tell(
          "warning: this registration has no record of its labels, so they were not compared. "
          "--replace sets them."));
    }
    return found;
  }

  [[nodiscard]] Task<Result<>> remove(const std::vector<Registered>& runners,
                                      const ForgeRequest& request) const override {
    STOKER_CO_LET(scope, scope_of(runners.front().url, request));
    github::Registrar registrar(protocol_, scope);
    const auto credential = credential_of(request);
    STOKER_CO_TRY(co_await registrar.sign_in(credential, github::Registrar::Purpose::remove));
    // The first goes last, since it also says where the work folder is.
    for (auto one = runners.rbegin(); one != runners.rend(); ++one) {
      STOKER_CO_TRY(co_await registrar.remove(one->id));
      STOKER_CO_TRY(forget_registration(one->folder, request.directory));
      STOKER_CO_TRY(request.tell(concat("Removed ", one->name, " from ", one->url, ".")));
    }
    co_return success();
  }

  [[nodiscard]] bool owns(const Path& /*folder*/) const override { return true; }

  [[nodiscard]] Result<Registered> describe(const Path& folder) const override {
    STOKER_LET(runner, github::load_registration(folder));
    return Registered{folder, this, runner.id, runner.name, runner.url};
  }

  [[nodiscard]] bool is_named_by(const Registered& runner, std::string_view url) const override {
    return equals_ignoring_case(http::below(url, ""), http::below(runner.url, ""));
  }

  // Earning a token takes the network, TLS, the clock and the key, but leaves the session alone.
  [[nodiscard]] Task<Result<std::optional<Warning>>> probe(const Path& folder) const override {
    STOKER_CO_LET(runner, github::load_registration(folder));
    github::SignIn sign_in(protocol_, runner);
    STOKER_CO_TRY(co_await sign_in.have_token(nullptr, 15s));
    const auto difference = std::chrono::abs(sign_in.clock_difference().value_or(0s));
    std::optional<Warning> warning;
    if (difference >= 30s) {
      warning = Warning{concat("the clock is off by ", format_duration(difference)),
                        "Set the clock. At five minutes GitHub turns the runner away."};
    }
    co_return warning;
  }

  [[nodiscard]] Result<std::unique_ptr<ServerQueue>> open(const Path& folder,
                                                          const Path& jobs) const override {
    STOKER_LET(runner, github::load_registration(folder));
    return std::unique_ptr<ServerQueue>(
        std::make_unique<github::GitHubQueue>(protocol_, std::move(runner), jobs));
  }

 private:
  // GitHub's own date, if it gives one for this token. Enterprise Server has no such call.
  [[nodiscard]] Task<Result<>> tell_of_version(const github::Scope& scope,
                                               const ForgeRequest& request) const {
    if (request.is_personal_token) {
      const auto told = co_await github::ask_for_retirement(protocol_, scope, request.token);
      if (told) STOKER_CO_TRY(request.tell(told->description + "."));
    }
    const auto warning = github::age_warning(protocol_.version(), WallClock::now());
    if (warning) co_return request.tell(concat("warning: ", warning->one_line()));
    co_return success();
  }

  github::Protocol protocol_;
};

}  // namespace

std::unique_ptr<Forge> github_forge(github::Protocol protocol) {
  return std::make_unique<GitHubForge>(std::move(protocol));
}

Result<> adopt_jit_configuration(std::string_view encoded, const Path& directory) {
  STOKER_LET(wanted, github::decode_jit_configuration(encoded, directory));
  for (const auto& folder : registration_folders(directory)) {
    const auto present = github::load_registration(folder);  // Fails for another forge's.
    // A restart with the same one must find its session and its job.
    if (present && present->client_id == wanted.client_id) return success();
    if (present && present->is_ephemeral && !has_unfinished_job(folder)) continue;
    return input_error(concat(directory.string(), " is in use by ",
                              present ? concat("the runner ", present->name) : "another runner"),
                       "Give --jitconfig a --dir of its own, or run \"stoker remove\" first.");
  }
  return github::save(wanted);
}

}  // namespace stoker::queue
