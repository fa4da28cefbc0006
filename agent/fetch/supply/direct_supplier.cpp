#include "agent/fetch/supply/direct_supplier.hpp"

#include "agent/fetch/actions/action_fetcher.hpp"
#include "agent/fetch/actions/action_folder.hpp"
#include "agent/fetch/cache/notes.hpp"
#include "agent/fetch/git/mirror.hpp"
#include "agent/fetch/git/server_refs.hpp"
#include "agent/fetch/project/edits.hpp"
#include "agent/fetch/supply/handover.hpp"
#include "agent/fetch/tools/tool_builds.hpp"
#include "common/async/off_loop.hpp"

namespace stoker::fetch {
namespace {

Git git_for_asking(const Context& context, const Remote& remote) {
  Git git(context.runner, context.temp);
  git.authenticate(remote.server_url, remote.token);
  return git;
}

Task<Result<>> lend_mirror(const Context& context, const RepositoryRequest& request,
                           const Path& folder, const Supplier::Borrower& borrower) {
  Mirror mirror(context, request.remote, folder);
  if (request.distrusts_mirror) {
    // Other jobs use it too, so only one that may read the repository can have it thrown away.
    auto git = git_for_asking(context, request.remote);
    STOKER_CO_TRY(co_await ServerRefs::list(git, request.remote.url(), context.stop));
    STOKER_CO_TRY(mirror.discard());
  }
  context.runner.say(
      concat("Fetching ", request.remote.url(), " through the mirror ", folder.string()));
  const auto plan = plan_refs(request.wanted);
  STOKER_CO_TRY(co_await mirror.refresh(request.wanted, plan));
  const LentRepository lent{folder, mirror.uses_sha256()};
  co_return co_await borrower(lent);
}

Task<Result<>> lend_mirror_as_it_is(const Context& context, const RepositoryRequest& request,
                                    const Path& folder, const Supplier::Borrower& borrower) {
  const auto url = request.remote.url();
  if (!platform::path_exists(folder / "HEAD")) co_return not_kept(url);
  context.runner.say(concat("Taking ", url, " from the mirror ", folder.string(), ", offline"));
  const LentRepository lent{folder, Mirror(context, request.remote, folder).uses_sha256()};
  const auto taken = co_await borrower(lent);
  if (taken || context.stop.stop_requested()) co_return taken;
  co_return not_kept(concat("all that is needed of ", url, " (", taken.error().message, ")"));
}

}  // namespace

Task<Result<std::vector<ResolvedAction>>> DirectSupplier::resolve_actions(
    const Context& context, const std::vector<ActionReference>& actions) {
  ActionFetcher fetcher(context, job_);
  co_return co_await fetcher.resolve(actions);
}

Task<Result<ActionArchive>> DirectSupplier::action_archive(const Context& context,
                                                           const ResolvedAction& action) {
  ActionFetcher fetcher(context, job_);
  co_return co_await fetcher.obtain(action);
}

Task<Result<>> DirectSupplier::distrust_action(const Context& context,
                                               const ResolvedAction& action) {
  context.cache.distrust(ActionFetcher(context, job_).key_for(action));
  co_return success();
}

Task<Result<>> DirectSupplier::copy_action(const Context& context, const std::string& name,
                                           const Path& into) {
  const auto* folder = job_.overrides.action_folders.find(name);
  if (folder == nullptr) co_return input_error(concat("no folder was given for ", name));
  co_return co_await copy_action_folder(*folder, into, job_.private_paths, context.stop);
}

Task<Result<>> DirectSupplier::require_git(const Context& context) {
  return check_git(context.runner, context.temp);
}

Task<Result<std::string>> DirectSupplier::default_branch(const Context& context,
                                                         const Remote& remote) {
  const auto question = concat("the default branch of ", remote.url());
  if (job_.overrides.is_offline) {
    const auto known = co_await recall(context.cache, question, context.stop);
    if (known.empty()) co_return not_kept(question);
    co_return known;
  }
  auto git = git_for_asking(context, remote);
  STOKER_CO_LET(branch, co_await default_branch_of(git, remote.url(), context.stop));
  if (!job_.working_tree.empty()) co_await remember(context.cache, question, branch, context.stop);
  co_return branch;
}

Task<Error> DirectSupplier::explain_missing_ref(const Context& context, const Remote& remote,
                                                const std::string& name) {
  if (job_.overrides.is_offline) co_return not_kept(concat("'", name, "' of ", remote.url()));
  auto git = git_for_asking(context, remote);
  STOKER_CO_LET(refs, co_await ServerRefs::list(git, remote.url(), context.stop));
  co_return refs.missing_name(name);
}

Task<Result<>> DirectSupplier::lend_repository(const Context& context,
                                               const RepositoryRequest& request,
                                               const Borrower& borrower) {
  if (request.is_working_tree) {
    const LentRepository lent{job_.working_tree, is_sha256_id(request.wanted.commit), true};
    co_return co_await borrower(lent);
  }
  const Cache::Fill work = [&](const Path& folder) {
    if (job_.overrides.is_offline) return lend_mirror_as_it_is(context, request, folder, borrower);
    return lend_mirror(context, request, folder, borrower);
  };
  const auto key = Mirror::key_for(request.remote);
  co_return co_await context.cache.update(key, context.stop, work);
}

Task<Result<TreeChanges>> DirectSupplier::working_tree_changes(const Context& context) {
  if (job_.snapshot.folder.empty()) co_return co_await list_tree_changes(context, job_);
  STOKER_CO_LET(folder, co_await snapshot(context));
  co_return co_await list_edits(context, job_, folder, last_edit_);
}

Task<Result<Path>> DirectSupplier::snapshot(const Context& context) {
  const Path folder = job_.snapshot.folder;
  if (context.settings.job_user.empty() && platform::is_folder(folder)) co_return folder;
  // The programs of a job user cannot reach the runner's folder.
  const auto copy = context.temp / "_snapshot";
  STOKER_CO_TRY(co_await off_loop([&] { return hand_over_snapshot(folder, copy, context.stop); }));
  co_return copy;
}

Task<Result<std::string>> DirectSupplier::download_tool(const Context& context,
                                                        const ToolRequest& request,
                                                        const Path& file) {
  if (job_.overrides.is_offline) co_return not_kept("this tool");
  STOKER_CO_LET(build, co_await locate_tool(context, request));
  context.runner.say(concat("Downloading ", build.download.title));
  STOKER_CO_TRY(co_await download_file(context, build.download, file));
  co_return build.version;
}

}  // namespace stoker::fetch
