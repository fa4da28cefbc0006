#pragma once

#include <functional>

#include "common/async/stop_token.hpp"
#include "common/result.hpp"
#include "platform/disk_room.hpp"

namespace stoker::worker {

// Lets a step begin on a full disk, where its script and command files have no room.
class SpareRoom {
 public:
  // Where those files go.
  void set_folder(const Path& folder);
  // Before or after that. Without it, it can only wait.
  void hold();

  // If `write` fails for want of room, gives it a share of what is held, and then waits out a short
  // spell.
  Task<Result<>> despite_full_disk(const std::function<Result<>()>& write, StopToken& stop);

 private:
  [[nodiscard]] bool is_disk_full() const;
  Result<> write_with_share(const std::function<Result<>()>& write);

  Path folder_;
  std::unique_ptr<platform::HeldRoom> held_;
  std::uint64_t held_size_ = 0;
  bool is_to_hold_ = false;
  bool has_waited_in_vain_ = false;  // So that a disk that stays full does not delay every step.
};

}  // namespace stoker::worker
