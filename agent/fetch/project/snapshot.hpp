#pragma once

#include "agent/fetch/project/clone.hpp"

namespace stoker::fetch {

struct SnapshotOptions {
  Strings private_paths;          // They are left out, unless they are committed as they are.
  bool takes_submodules = false;  // With what is uncommitted in them.
  Path histories;                 // Holds what the snapshots of each project share.
  bool is_durable = false;        // It must outlast a power cut.
};

// Makes the commits that a push would bring, in a folder of its own, and then makes that folder a
// snapshot (git/snapshot_layout.hpp). Git works in the user's repository, with the user's filters
// and ignore rules, but writes nothing there and runs no hook.
class SnapshotWriter {
 public:
  // `folder` is there, and whoever made it removes it.
  SnapshotWriter(ProgramRunner& runner, Project project, Path folder, SnapshotOptions options);

  // It comes first.
  Task<Result<>> begin();
  [[nodiscard]] const std::optional<Commit>& head() const { return head_; }
  // It sees the commits that were made here.
  Git& git() { return git_; }
  Strings take_warnings() { return std::exchange(warnings_, {}); }

  // On top of HEAD, or HEAD itself if nothing is uncommitted. The same files give the same id.
  Task<Result<std::string>> commit_working_tree();
  // As a server merges a pull request. A conflict is an error of the input.
  Task<Result<std::string>> merge(std::string base, std::string commit, bool base_is_ancestor);
  // Gives an annotated tag's id.
  Task<Result<std::string>> annotate(std::string commit, std::string name);

  // With the clone's refs, as `pushed` changes them. After it the user's repository may go.
  Task<Result<>> finish(const Clone& clone, const RefMap& pushed);
  // Those of the commit's files that the user has.
  Task<Result<>> keep_lfs_objects(std::string commit);

 private:
  Task<Result<>> update_index(Git& git, Strings options, const Strings& paths);
  Task<Result<std::string>> take_submodule(std::string path);
  Task<Result<std::string>> commit_tree(std::string tree, Strings parents, std::string message);
  [[nodiscard]] Result<> write_repository(const RefMap& refs, const std::string& head) const;

  ProgramRunner& runner_;
  Project project_;
  Path folder_;
  Path submodules_;  // Those of every depth lie side by side.
  SnapshotOptions options_;
  Path source_;
  Git git_;
  std::optional<Commit> head_;
  Strings warnings_;
};

// For a project that is not in git. It blocks.
Result<> snapshot_plain_folder(const Path& root, const Path& folder, const Strings& private_paths);

}  // namespace stoker::fetch
