#include "agent/fetch/git/mirror.hpp"

#include "agent/fetch/file_work.hpp"
#include "agent/fetch/git/git_failure.hpp"
#include "agent/fetch/git/server_refs.hpp"

namespace stoker::fetch {
namespace {

constexpr std::string_view kReadyMark = "stoker-ready";
constexpr std::string_view kFullMark = "stoker-full";
// With nothing but commits that it has already, git would not even connect.
constexpr std::string_view kForceListing = "+refs/stoker/none/*:refs/stoker/none/*";

}  // namespace

Mirror::Mirror(const Context& context, const Remote& remote, Path folder)
    : context_(context),
      url_(remote.url()),
      folder_(std::move(folder)),
      git_(context.runner, folder_) {
  git_.treat_as_bare();
  git_.authenticate(remote.server_url, remote.token);
  // Packs can be copied as they are. Housekeeping must be over when the lock is given up.
  for (const auto& [key, value] : StringMap{{"fetch.unpackLimit", "1"},
                                            {"gc.autoPackLimit", "200"},
                                            {"gc.bigPackThreshold", "100m"},
                                            {"gc.autoDetach", "false"},
                                            {"maintenance.autoDetach", "false"},
                                            {"protocol.version", "2"}})
    git_.configure(key, value);
}

Cache::Key Mirror::key_for(const Remote& remote) {
  // Servers ignore the case of a repository's name, but two may differ in that of their path.
  const auto url = repository_url(remote.server_url, to_lower(remote.repository));
  return {"git", Cache::name_for(remote.repository, url)};
}

bool Mirror::uses_sha256() const {
  const auto format = platform::read_file(folder_ / kReadyMark, 16);
  return format && *format == "sha256";
}

Result<> Mirror::discard() const {
  return platform::remove_tree(folder_ / kReadyMark);
}

Task<Result<>> Mirror::create(bool uses_sha256) {
  STOKER_CO_TRY(discard());
  STOKER_CO_TRY(co_await empty_off_loop(folder_, context_.stop));
  STOKER_CO_TRY(co_await git_.init_bare(uses_sha256));
  co_return platform::write_file(folder_ / kReadyMark, uses_sha256 ? "sha256" : "sha1");
}

Task<Result<>> Mirror::fetch(const RefRequest& request, const RefPlan& plan) {
  Strings arguments{"--progress", "--prune", "--no-recurse-submodules", "--no-tags"};
  if (plan.follows_tags) arguments.back() = "--tags";
  if (request.is_clone) arguments.pop_back();  // It gets the tags that its history reaches.
  if (request.depth > 0 && !platform::path_exists(folder_ / kFullMark)) {
    arguments.push_back(concat("--depth=", request.depth));
  } else if (is_shallow()) {
    arguments.emplace_back("--unshallow");
  }
  arguments.insert(arguments.end(), {"--", url_, std::string(kForceListing)});
  // As a pattern, so that tags which the server has dropped are pruned.
  if (plan.follows_tags) arguments.emplace_back("+refs/tags/*:refs/tags/*");
  for (const auto& transfer : plan.transfers)
    arguments.push_back(concat("+", transfer.source, ":", transfer.name));

  STOKER_CO_TRY(co_await git_.run_showing(Echo::progress, "fetch", arguments));
  if (request.is_clone) STOKER_CO_TRY(co_await git_.ask("symbolic-ref", "HEAD", request.ref));
  if (request.depth > 0 || is_shallow()) co_return success();
  co_return platform::write_file(folder_ / kFullMark, "");
}

// A fetch prunes only what its patterns match.
Task<Result<>> Mirror::remove_refs_in_the_way(const RefPlan& plan) {
  STOKER_CO_LET(refs, co_await git_.ask("for-each-ref", "--format=%(refname)"));
  for (const auto ref : split_lines(refs)) {
    for (const auto& transfer : plan.transfers) {
      if (names_clash(ref, transfer.name))
        STOKER_CO_TRY(co_await git_.ask("update-ref", "-d", ref));
    }
  }
  co_return success();
}

// A failed fetch does not say whose fault it is. If the server answers, it may be the mirror's.
Task<Result<>> Mirror::diagnose_and_refetch(const RefRequest& request, const RefPlan& plan,
                                            Error failure) {
  Git outside(git_, context_.temp);
  STOKER_CO_LET(refs, co_await ServerRefs::list(outside, url_, context_.stop));
  // With patterns that match nothing, git fails without a word.
  if (request.commit.empty() && !request.ref.starts_with("refs/") &&
      !refs.has_branch_or_tag(request.ref))
    co_return refs.missing_name(request.ref);
  if (classify_git_failure(failure.message) == GitFailure::missing_ref) {
    if (request.commit.empty() || !contains(failure.message, request.commit))
      co_return input_error(concat("it has no ref '", request.ref, "'"),
                            refs.advice_about(request.ref));
    co_return input_error(concat("it has no commit ", request.commit),
                          "It may not have been pushed, or a forced push has dropped it.");
  }
  if (refs.uses_sha256() == uses_sha256()) {
    auto again = co_await remove_refs_in_the_way(plan);
    if (again) again = co_await fetch(request, plan);
    if (again || context_.stop.stop_requested()) co_return again;
    context_.runner.say(concat("Making the mirror anew, after: ", again.error().message));
  }
  STOKER_CO_TRY(co_await create(refs.uses_sha256()));
  co_return co_await fetch(request, plan);
}

Task<Result<>> Mirror::refresh(const RefRequest& request, const RefPlan& plan) {
  if (!platform::path_exists(folder_ / kReadyMark))
    STOKER_CO_TRY(co_await create(is_sha256_id(request.commit)));
  STOKER_CO_TRY(remove_stale_locks(folder_));
  const auto fetched = co_await fetch(request, plan);
  if (fetched || context_.stop.stop_requested()) co_return fetched;
  co_return co_await diagnose_and_refetch(request, plan, fetched.error());
}

}  // namespace stoker::fetch
