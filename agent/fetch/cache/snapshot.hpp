#pragma once

#include "agent/fetch/context.hpp"

// A conda environment must be a real folder, ROOT/envs/NAME, whose path its files hold. So it is
// built there, and the cache keeps it as it was then, for later jobs to have in the same place.
namespace stoker::fetch {

struct SnapshotPlace {
  Path root;
  std::string name;
  bool root_is_replica = false;  // If so, another copy of it can have the same snapshot.

  [[nodiscard]] Path folder() const { return root / "envs" / name; }
};

// `build` is called only if the cache has none. It gets the folder, where nothing is yet.
Task<Result<>> obtain_snapshot(const Context& context, Cache::Key key, const SnapshotPlace& place,
                               const Cache::Fill& build);

// Whether what is in that folder has come from there, in this job or an earlier one.
bool holds_snapshot(const SnapshotPlace& place);
// After a job's environment is made, or has failed to be. From then on, one that anybody else makes
// under that name does not count as a snapshot.
Result<> seal_snapshot(const SnapshotPlace& place);
Task<Result<>> remove_snapshot(const Context& context, const SnapshotPlace& place);

// As obtain_replica(). The snapshots that the last job had in the copy are put by, so that the next
// to want one need not copy it whole.
Task<Result<Path>> obtain_root(const Context& context, Cache::Key key, const Cache::Fill& install);

}  // namespace stoker::fetch
