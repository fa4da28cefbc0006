#pragma once

// A snapshot is a bare repository that stands for the server after the push: it has the branches,
// the tags and the event's refs, and no other object of the user's. These may lie in it too.
namespace stoker::fetch {

// In place of the repository, for a project that is not in git.
inline constexpr const char* kSnapshotFiles = "files";
// A folder with a snapshot of each changed submodule, named for its commit.
inline constexpr const char* kSnapshotSubmodules = "submodules";
inline constexpr const char* kSnapshotLfsObjects = "lfs/objects";
// An empty file. The user's clone lacks some of its history's objects.
inline constexpr const char* kSnapshotPartialMark = "partial";
// An empty file. The user has let the run's steps push to a server.
inline constexpr const char* kSnapshotPushMark = "may-push";

}  // namespace stoker::fetch
