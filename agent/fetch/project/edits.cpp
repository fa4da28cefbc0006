#include "agent/fetch/project/edits.hpp"

#include <set>

#include "agent/fetch/git/snapshot_layout.hpp"
#include "agent/fetch/project/snapshot.hpp"
#include "agent/fetch/project/snapshot_checkout.hpp"
#include "agent/fetch/supplier.hpp"
#include "common/async/off_loop.hpp"
#include "platform/file_facts.hpp"

namespace stoker::fetch {
namespace {

// A file's copy is as old as the snapshot.
bool is_edited(const Path& file, const Path& copy) {
  const auto now = platform::facts_of(file);
  const auto then = platform::facts_of(copy);
  if (!now || !then || now->kind != then->kind) return true;
  if (now->kind == platform::FileFacts::Kind::folder) return false;
  return now->modified >= then->modified || now->size != then->size ||
         now->permissions != then->permissions;
}

Result<TreeChanges> list_plain_edits(const Job& job, const StopToken& stop) {
  const auto files = Path(job.snapshot.folder) / kSnapshotFiles;
  STOKER_LET(before, list_whole_folder(files, {}, stop));
  STOKER_LET(changes, list_whole_folder(job.working_tree, job.private_paths, stop));
  const auto is_as_it_was = [&](const Path& path) {
    return !is_edited(changes.folder / path, files / path);
  };
  std::erase_if(changes.copied, is_as_it_was);
  std::erase_if(before.copied, is_as_it_was);
  changes.removed = std::move(before.copied);
  return std::move(changes);
}

// ":OLD_MODE NEW_MODE OLD_ID NEW_ID STATUS", and then the path.
TreeChanges parse_edits(const Path& tree, std::string_view listing) {
  TreeChanges changes{.folder = tree};
  const auto fields = split(listing, '\0');
  for (std::size_t at = 0; at + 1 < fields.size(); at += 2) {
    if (contains(fields[at].substr(0, sizeof ":160000 160000"), "160000")) continue;
    changes.removed.emplace_back(fields[at + 1]);
    if (!fields[at].ends_with('D')) changes.copied.emplace_back(fields[at + 1]);
  }
  return changes;
}

}  // namespace

Task<Result<TreeChanges>> list_edits(const Context& context, const Job& job, Path snapshot,
                                     std::string& last) {
  const Path tree = job.working_tree;
  if (job.snapshot.commit.empty())
    co_return co_await off_loop([&] { return list_plain_edits(job, context.stop); });
  const auto project = co_await describe_project(context.runner, tree);
  const auto drafts = context.temp / "_edits";
  STOKER_CO_TRY(platform::make_directory(drafts / "objects/info"));
  STOKER_CO_TRY(platform::write_file(drafts / "objects/info/alternates",
                                     (snapshot / "objects").generic_string() + "\n"));
  SnapshotWriter writer(context.runner, project, drafts, {.private_paths = job.private_paths});
  STOKER_CO_TRY(co_await writer.begin());
  STOKER_CO_LET(commit, co_await writer.commit_working_tree());
  if (last.empty()) last = job.snapshot.commit;
  STOKER_CO_LET(listing, co_await writer.git().ask("diff-tree", "-r", "-z", last, commit));
  last = commit;
  co_return parse_edits(tree, listing);
}

Task<Result<std::size_t>> take_in_edits(const Context& context, const Job& job) {
  const auto copies = copies_of_snapshot(context);
  if (copies.empty()) co_return std::size_t{0};
  STOKER_CO_LET(changes, co_await context.supplier.working_tree_changes(context));
  for (const auto& copy : copies) {
    STOKER_CO_TRY(co_await off_loop(
        [&] { return apply_tree_changes(changes, job.working_tree, copy, context.stop); }));
  }
  std::set<Path> paths(changes.removed.begin(), changes.removed.end());
  paths.insert(changes.copied.begin(), changes.copied.end());
  context.runner.say(
      concat("Took in the edits to ", paths.size(), " path(s) of ", job.working_tree));
  co_return paths.size();
}

}  // namespace stoker::fetch
