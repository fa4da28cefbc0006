#include "agent/fetch/supply/services.hpp"

#include <map>
#include <optional>

#include "agent/fetch/cache/notes.hpp"
#include "agent/fetch/file_work.hpp"
#include "agent/fetch/git/account_credentials.hpp"
#include "agent/fetch/supply/direct_supplier.hpp"
#include "agent/fetch/supply/requests.hpp"
#include "agent/fetch/supply/service_runner.hpp"
#include "agent/fetch/tools/tool_builds.hpp"
#include "common/async/off_loop.hpp"
#include "platform/trust_store.hpp"

namespace stoker::fetch {
namespace {

// Damage to a download that has no checksum goes unseen here, so it must not last.
constexpr Duration kUncheckedDownloadAge = std::chrono::hours(24);

// Only what the plan reaches: the user's repository also holds stashes and what was once staged.
Task<Result<>> copy_planned_refs(const Context& context, const RefRequest& wanted,
                                 const LentRepository& from, const Path& to) {
  Git git(context.runner, to);
  git.configure("fetch.unpackLimit", "1");
  git.configure("protocol.version", "2");
  STOKER_CO_TRY(co_await git.init_bare(from.uses_sha256));
  const auto plan = plan_refs(wanted);
  Strings arguments{"--quiet", "--no-auto-gc", "--no-write-fetch-head", "--no-recurse-submodules",
                    wanted.depth > 0 ? concat("--depth=", wanted.depth) : "--update-shallow"};
  if (!plan.follows_tags) arguments.emplace_back("--no-tags");
  arguments.insert(arguments.end(), {"--", from.folder.string()});
  for (const auto& transfer : plan.transfers)
    arguments.push_back(concat("+", transfer.source, ":", transfer.name));
  const auto fetched = co_await git.run("fetch", kQuickPacking, arguments);
  if (!fetched) co_return fetched.error().advising(std::string(kPartialCloneAdvice));
  co_return success();
}

Task<Result<>> link_mirror(Path from, Path to, const StopToken& stop) {
  co_return co_await off_loop([&] { return hand_over_repository(from, to, stop); });
}

// `kept` holds the last commit that was asked for, and no earlier one.
Task<Result<>> link_kept_commit(const Context& context, const RepositoryRequest& request,
                                const LentRepository& from, Path kept, const Path& to) {
  const auto stamp = concat(request.wanted.commit, " ", request.wanted.ref);
  const auto held = platform::read_file(kept / "stoker-holds", stamp.size());
  if (!held || *held != stamp || request.distrusts_mirror) {
    STOKER_CO_TRY(platform::remove_tree(kept / "stoker-holds"));
    STOKER_CO_TRY(co_await empty_off_loop(kept, context.stop));
    STOKER_CO_TRY(co_await copy_planned_refs(context, request.wanted, from, kept));
    STOKER_CO_TRY(platform::write_file(kept / "stoker-holds", stamp));
  }
  co_return co_await link_mirror(kept, to, context.stop);
}

// Most runs of a working tree want one commit, and the same as the last.
Task<Result<>> lend_working_tree(const Context& context, const RepositoryRequest& request,
                                 const LentRepository& from, const Path& to) {
  const auto& wanted = request.wanted;
  if (wanted.depth != 1 || wanted.fetch_tags || wanted.ref.starts_with(kTags))
    co_return co_await copy_planned_refs(context, wanted, from, to);
  const Cache::Key key{"commits",
                       Cache::name_for(from.folder.filename().string(), from.folder.string())};
  const Cache::Fill work = [&](const Path& kept) {
    return link_kept_commit(context, request, from, kept, to);
  };
  co_return co_await context.cache.update(key, context.stop, work);
}

// Copies, not hard links: the user goes on editing.
Result<> take_snapshot(const TreeChanges& changes, const Path& to, const StopToken& stop) {
  const TreeChanges additions{.folder = changes.folder, .copied = changes.copied};
  STOKER_TRY(platform::make_directory(to / kChangedFiles));
  STOKER_TRY(apply_tree_changes(additions, changes.folder, to / kChangedFiles, stop));
  STOKER_TRY(write_path_list(to / kRemovedList, changes.removed));
  return write_path_list(to / kCopiedList, changes.copied);
}

class SupplyServer {
 public:
  using Handler = Task<Result<Value>> (SupplyServer::*)(const Context&, const Value&);

  SupplyServer(EventLoop& loop, const WorkOrder& order, StringMap environment, Cache& cache,
               Handover handover)
      : loop_(loop),
        order_(order),
        environment_(std::move(environment)),
        cache_(cache),
        handover_(std::move(handover)),
        direct_(order.job) {}

  Task<Result<Value>> serve(Handler handler, Value request, Gateway::Progress progress,
                            StopToken& stop) {
    STOKER_CO_TRY(platform::make_directory(handover_.outside));
    STOKER_CO_LET(environment, co_await git_environment(progress, stop));
    ServiceRunner runner(loop_, environment, std::move(progress), stop);
    http::Client client(loop_, order_.settings.network, platform::system_roots);
    // Git needs a folder to stand in that no job can write.
    const Context context{runner, client,          direct_,          cache_,
                          stop,   order_.settings, handover_.outside};
    auto work = (this->*handler)(context, request);
    co_return co_await std::move(work);
  }

  // Addresses and tokens stay here.
  Task<Result<Value>> resolve_actions(const Context& context, const Value& request) {
    std::vector<ActionReference> actions;
    for (const auto& item : request["actions"].items()) {
      STOKER_CO_LET(action, read_action_request(item));
      actions.push_back(action);
    }
    STOKER_CO_LET(resolved, co_await direct_.resolve_actions(context, actions));
    Array commits;
    for (const auto& action : resolved) {
      allowed_actions_[identity_of(action.reference, action.commit)] = action;
      commits.emplace_back(action.commit);
    }
    co_return Value(std::move(commits));
  }

  Task<Result<Value>> action_archive(const Context& context, const Value& request) {
    STOKER_CO_LET(action, allowed_action(request));
    STOKER_CO_LET(archive, co_await direct_.action_archive(context, action));
    STOKER_CO_LET(file, co_await hand_over_file(archive.file, context.stop));
    co_return Value(Object{{"file", file}, {"is_new", archive.is_new}});
  }

  Task<Result<Value>> distrust_action(const Context& context, const Value& request) {
    STOKER_CO_LET(action, allowed_action(request));
    STOKER_CO_TRY(co_await direct_.distrust_action(context, action));
    co_return Value();
  }

  Task<Result<Value>> action_folder(const Context& context, const Value& request) {
    const auto name = request["name"].to_string();
    STOKER_CO_LET(parcel, new_parcel());
    STOKER_CO_TRY(co_await direct_.copy_action(context, name, parcel.outside));
    co_return Value(parcel.inside.string());
  }

  Task<Result<Value>> require_git(const Context& context, const Value& /*request*/) {
    STOKER_CO_TRY(co_await direct_.require_git(context));
    co_return Value();
  }

  Task<Result<Value>> default_branch(const Context& context, const Value& request) {
    STOKER_CO_LET(remote, read_remote(request, order_.job));
    STOKER_CO_LET(branch, co_await direct_.default_branch(context, remote));
    co_return Value(branch);
  }

  Task<Result<Value>> missing_ref(const Context& context, const Value& request) {
    STOKER_CO_LET(remote, read_remote(request, order_.job));
    STOKER_CO_LET(ref, read_ref(request));
    const auto explanation = co_await direct_.explain_missing_ref(context, remote, ref);
    co_return explanation;
  }

  Task<Result<Value>> repository(const Context& context, const Value& request) {
    STOKER_CO_LET(asked, read_repository_request(request, order_.job));
    STOKER_CO_LET(parcel, new_parcel());
    bool uses_sha256 = false;
    const Supplier::Borrower take = [&](const LentRepository& lent) {
      uses_sha256 = lent.uses_sha256;
      return lent.is_working_tree ? lend_working_tree(context, asked, lent, parcel.outside)
                                  : link_mirror(lent.folder, parcel.outside, context.stop);
    };
    STOKER_CO_TRY(co_await direct_.lend_repository(context, asked, take));
    co_return Value(Object{{"folder", parcel.inside.string()}, {"uses_sha256", uses_sha256}});
  }

  Task<Result<Value>> tree_changes(const Context& context, const Value& /*request*/) {
    if (order_.job.working_tree.empty()) co_return input_error("this job has no working tree");
    STOKER_CO_LET(changes, co_await direct_.working_tree_changes(context));
    STOKER_CO_LET(parcel, new_parcel());
    STOKER_CO_TRY(
        co_await off_loop([&] { return take_snapshot(changes, parcel.outside, context.stop); }));
    co_return Value(Object{{"folder", parcel.inside.string()},
                           {"head_has_moved", changes.head_has_moved},
                           {"changed_submodules", changes.changed_submodules}});
  }

  Task<Result<Value>> snapshot(const Context& context, const Value& /*request*/) {
    const Path folder = order_.job.snapshot.folder;
    if (folder.empty()) co_return input_error("this job has no snapshot");
    const auto parcel = handover_.outside / "snapshot";
    STOKER_CO_TRY(
        co_await off_loop([&] { return hand_over_snapshot(folder, parcel, context.stop); }));
    co_return Value((handover_.inside / parcel.filename()).string());
  }

  // Each repository unpacks its own, so the download is kept for the next.
  Task<Result<Value>> tool(const Context& context, const Value& request) {
    STOKER_CO_LET(asked, read_tool_request(request));
    if (order_.job.overrides.is_offline) co_return not_kept("this tool");
    STOKER_CO_LET(build, co_await locate_tool(context, asked));
    const auto& download = build.download;
    const Cache::Key key{"downloads",
                         Cache::name_for(download.title, download.url + download.sha256)};
    if (download.sha256.empty()) co_await cache_.expire(key, kUncheckedDownloadAge, context.stop);
    const Cache::Fill fill = [&](const Path& folder) {
      context.runner.say(concat("Downloading ", download.title));
      return download_file(context, download, folder / "file");
    };
    STOKER_CO_LET(entry, co_await cache_.obtain(key, context.stop, fill));
    STOKER_CO_LET(file, co_await hand_over_file(entry / "file", context.stop));
    co_return Value(Object{{"file", file}, {"version", build.version}});
  }

 private:
  // Only a job of the own queue has a working tree. Whoever can make a server send a job, as by a
  // pull request, must not get what this account can read.
  Task<Result<StringMap>> git_environment(const Gateway::Progress& progress, StopToken& stop) {
    if (!order_.job.working_tree.empty()) co_return environment_;
    if (!anonymous_environment_) {
      ServiceRunner runner(loop_, environment_, progress, stop);
      auto work = without_account_credentials(runner, environment_, handover_.outside);
      STOKER_CO_LET(anonymous, co_await std::move(work));
      anonymous_environment_ = anonymous;
    }
    co_return *anonymous_environment_;
  }

  static Strings identity_of(const ActionReference& action, const std::string& commit) {
    return {action.server, action.repository, commit};
  }

  // The cache holds actions that this job's token would not get.
  [[nodiscard]] Result<ResolvedAction> allowed_action(const Value& request) const {
    STOKER_LET(action, read_action_request(request));
    const auto known = allowed_actions_.find(identity_of(action, request["commit"].to_string()));
    if (known != allowed_actions_.end()) return known->second;
    return input_error(concat("its server has not granted this job ", action.version()));
  }

  // Its name owes nothing to the request.
  Result<Handover> new_parcel() {
    const auto name = concat(++parcels_);
    STOKER_TRY(platform::make_directory(handover_.outside / name));
    return Handover{handover_.outside / name, handover_.inside / name};
  }

  // Gives its name inside.
  Task<Result<std::string>> hand_over_file(Path file, const StopToken& stop) {
    STOKER_CO_LET(parcel, new_parcel());
    const auto name = file.filename();
    STOKER_CO_TRY(co_await off_loop([&] { return hand_over(file, parcel.outside / name, stop); }));
    co_return (parcel.inside / name).string();
  }

  EventLoop& loop_;
  const WorkOrder& order_;
  StringMap environment_;
  std::optional<StringMap> anonymous_environment_;
  Cache& cache_;
  Handover handover_;
  DirectSupplier direct_;
  std::map<Strings, ResolvedAction> allowed_actions_;
  int parcels_ = 0;
};

}  // namespace

Gateway::Services supply_services(EventLoop& loop, const WorkOrder& order, StringMap environment,
                                  Cache& cache, Handover handover) {
  const auto server = std::make_shared<SupplyServer>(loop, order, std::move(environment), cache,
                                                     std::move(handover));
  const auto service = [&](SupplyServer::Handler handler) -> Gateway::Service {
    return [server, handler](const Value& request, const Gateway::Progress& progress,
                             StopToken& stop) {
      return server->serve(handler, request, progress, stop);
    };
  };
  return {{kResolveActions, service(&SupplyServer::resolve_actions)},
          {kActionArchive, service(&SupplyServer::action_archive)},
          {kDistrustAction, service(&SupplyServer::distrust_action)},
          {kActionFolder, service(&SupplyServer::action_folder)},
          {kCheckGit, service(&SupplyServer::require_git)},
          {kDefaultBranch, service(&SupplyServer::default_branch)},
          {kMissingRef, service(&SupplyServer::missing_ref)},
          {kRepository, service(&SupplyServer::repository)},
          {kTreeChanges, service(&SupplyServer::tree_changes)},
          {kSnapshot, service(&SupplyServer::snapshot)},
          {kTool, service(&SupplyServer::tool)}};
}

}  // namespace stoker::fetch
