#pragma once

#include "common/async/stop_token.hpp"
#include "platform/files.hpp"

namespace stoker::fetch {

// Says that a folder may not be on disk yet, and in which boot it was written. It is set before the
// folder is filled, and a journalling file system keeps that order. So filling waits for no disk.
class UnsyncedMark {
 public:
  explicit UnsyncedMark(Path file) : file_(std::move(file)) {}

  [[nodiscard]] Result<> set() const;
  void clear() const;

  // The machine has gone down since, perhaps with a part of the folder.
  [[nodiscard]] bool is_from_earlier_boot() const;
  // The system has had the time to write the folder by itself, so settle() is quick.
  [[nodiscard]] bool is_ripe() const;
  // Clears it if all of the folder is found to be on disk. Nothing may write there. It blocks.
  void settle(const Path& folder, const StopToken& stop) const;

 private:
  Path file_;
};

}  // namespace stoker::fetch
