#include "agent/fetch/git/kept_checkout.hpp"

#include <algorithm>
#include <set>

namespace stoker::fetch {
namespace {

// Each checkout adds one, and git slows down with their number.
constexpr std::size_t kMostPackFiles = 600;

// The real action's sparse and partial checkouts leave these.
bool rules_out_reuse(std::string_view setting) {
  return setting == "core.sparsecheckout=true" || setting == "extensions.worktreeconfig=true" ||
         setting.starts_with("remote.origin.promisor=");
}

Task<Result<>> remove_old_refs(Git& git, const std::string& wanted) {
  const auto tracking =
      local_name_of(wanted.starts_with("refs/") ? wanted : "refs/heads/" + wanted);
  STOKER_CO_TRY(co_await git.ask("update-ref", "--no-deref", "HEAD", "HEAD"));
  STOKER_CO_LET(
      refs, co_await git.ask("for-each-ref", "--format=%(refname)", "refs/heads", "refs/remotes"));
  for (const auto ref : split_lines(refs)) {
    // A bare name must not find a branch that the server no longer has, and the fetch prunes those.
    if (ref.starts_with("refs/heads/") || names_clash(ref, tracking))
      STOKER_CO_TRY(co_await git.ask("update-ref", "-d", ref));
  }
  co_return success();
}

Task<Result<>> clean(Git& git, const CheckoutRequest& request,
                     const std::vector<std::string_view>& settings) {
  STOKER_CO_TRY(co_await remove_old_refs(git, request.wanted.ref));
  // The token of a killed job, or of an earlier step.
  std::set<std::pair<std::string_view, std::string_view>> keys_and_values;
  for (const auto setting : settings) {
    const auto key = setting.substr(0, setting.find('='));
    if (key.ends_with(".extraheader")) keys_and_values.emplace(key, ".*");
    if (key.starts_with("include") && contains(setting, kCredentialsFilePrefix))
      keys_and_values.emplace(key, kCredentialsFilePrefix);
  }
  for (const auto& entry : keys_and_values)
    STOKER_CO_TRY(co_await git.ask("config", "--local", "--unset-all", entry.first, entry.second));

  if (platform::path_exists(request.directory / ".gitmodules")) {
    STOKER_CO_TRY(co_await git.ask("submodule", "status", "--recursive"));
    const auto forget =
        concat("git config --local --unset-all include.path ", kCredentialsFilePrefix, " || :");
    STOKER_CO_TRY(co_await git.ask("submodule", "foreach", "--recursive", forget));
  }
  if (!request.clean) co_return success();
  STOKER_CO_TRY(co_await git.run("clean", "-ffdx"));
  STOKER_CO_TRY(co_await git.run("reset", "--hard", "HEAD"));
  co_return success();
}

}  // namespace

Task<bool> prepare_for_reuse(ProgramRunner& runner, const CheckoutRequest& request) {
  const auto git_folder = request.directory / ".git";
  const auto packs = platform::list_directory(git_folder / "objects/pack");
  if (!packs || (request.clean && packs->size() > kMostPackFiles) ||
      !remove_stale_locks(git_folder))
    co_return false;

  Git git(runner, request.directory);
  const auto listing = co_await git.ask("config", "--local", "--list");
  const auto settings = listing ? split_lines(*listing) : std::vector<std::string_view>();
  if (std::ranges::count(settings, "remote.origin.url=" + request.remote.url()) == 0 ||
      std::ranges::any_of(settings, rules_out_reuse))
    co_return false;

  const auto cleaned =
      co_await runner.in_group("Cleaning the repository", clean(git, request, settings));
  if (!cleaned) runner.say(concat("Making the workspace anew, after: ", cleaned.error().message));
  co_return cleaned.has_value();
}

}  // namespace stoker::fetch
