#pragma once

#include <functional>

#include "common/async/stop_token.hpp"
#include "common/result.hpp"
#include "platform/disk_room.hpp"

namespace stoker::worker {

// Lets a step begin on a full disk, where its script and command files have no room.
class SpareRoom {
 public:
  // `folder` is where those files go. Without `holds_room` it can only wait.
  void prepare(const Path& folder, bool holds_room);

  // If `write` fails for want of room, gives it a share of what is held, and then waits out a short
  // spell.
  Task<Result<>> despite_full_disk(const std::function<Result<>()>& write, StopToken& stop);

 private:
  [[nodiscard]] bool is_disk_full() const;
  Result<> write_with_share(const std::function<Result<>()>& write);

  Path folder_;
  std::unique_ptr<platform::HeldRoom> held_;
  std::uint64_t held_size_ = 0;
  bool has_waited_in_vain_ = false;  // So that a disk that stays full does not delay every step.
};

}  // namespace stoker::worker
