#pragma once

#include <memory>
#include <optional>

#include "platform/files.hpp"

// A snapshot's folder lasts while the process that made it has it, or a daemon's run has claimed
// it.
namespace stoker::queue {

class SnapshotFolder {
 public:
  // A new one in `parent`. It first removes what killed processes have left there.
  static Result<std::shared_ptr<SnapshotFolder>> make(const Path& parent);
  SnapshotFolder(Path path, platform::File lock) : path_(std::move(path)), lock_(std::move(lock)) {}
  SnapshotFolder(const SnapshotFolder&) = delete;
  SnapshotFolder& operator=(const SnapshotFolder&) = delete;
  ~SnapshotFolder();

  [[nodiscard]] const Path& path() const { return path_; }
  // Puts it on disk, and gives it to the daemon's account if an administrator has made it.
  [[nodiscard]] Result<> prepare_for_daemon() const;

 private:
  Path path_;
  std::optional<platform::File> lock_;
};

Result<> claim_snapshot(const Path& folder, std::int64_t run);
// What cannot be removed now is left for the next snapshot to remove.
void release_snapshot(const Path& folder, std::int64_t run);

}  // namespace stoker::queue
