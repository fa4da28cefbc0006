#include "agent/worker/state/spare_room.hpp"

#include "agent/fetch/cache/free_space.hpp"
#include "agent/journal/spool.hpp"

namespace stoker::worker {
namespace {

constexpr std::uint64_t kSpareBytes = std::uint64_t{256} * 1024;
constexpr std::uint64_t kShare = std::uint64_t{32} * 1024;

}  // namespace

void SpareRoom::set_folder(const Path& folder) {
  folder_ = folder;
  if (is_to_hold_) hold();
}

void SpareRoom::hold() {
  is_to_hold_ = true;
  if (held_ || folder_.empty()) return;
  held_ = platform::HeldRoom::for_disk_of(folder_);
  held_size_ = kSpareBytes;
  held_->hold(0, held_size_);
}

// The rest is taken back at once, before whatever is filling the disk gets it.
Result<> SpareRoom::write_with_share(const std::function<Result<>()>& write) {
  if (held_size_ == 0) return write();
  held_->release();
  auto written = write();
  if (written) held_size_ -= kShare;
  if (held_size_ > 0) held_->hold(0, held_size_);
  return written;
}

bool SpareRoom::is_disk_full() const {
  return fetch::lacks_room(folder_, kSpareBytes);
}

Task<Result<>> SpareRoom::despite_full_disk(const std::function<Result<>()>& write,
                                            StopToken& stop) {
  const auto deadline = after(has_waited_in_vain_ ? Duration() : journal::kLongestWaitForRoom);
  auto written = write();
  while (!written) {
    // Before and after, since room may come and go meanwhile.
    const bool was_full = is_disk_full();
    written = was_full ? write_with_share(write) : write();
    if (written || (!was_full && !is_disk_full())) break;
    if (Clock::now() >= deadline) {
      has_waited_in_vain_ = true;
      break;
    }
    const bool rested = co_await stop.sleep(journal::kLookForRoomEvery);
    if (!rested) break;
  }
  co_return written;
}

}  // namespace stoker::worker
