#include "agent/daemon/slot_limit.hpp"

#include <algorithm>
#include <cstdint>

#include "common/text/text.hpp"
#include "platform/descriptor_limit.hpp"

namespace stoker::daemon {
namespace {

// A job's bells, pipe and log readers, and its connections to a server and to the store.
constexpr std::uint64_t kDescriptorsForSlot = 8;
// The daemon's own files, and the clients of the control API, of which a follower takes two.
constexpr std::uint64_t kDescriptorsForDaemon = 640;

}  // namespace

std::optional<std::string> fit_slots_to_descriptors(int& slots) {
  const auto limit = platform::descriptor_limit();
  const auto needed =
      kDescriptorsForDaemon + kDescriptorsForSlot * static_cast<std::uint64_t>(slots);
  if (!limit || *limit >= needed || slots <= 1) return std::nullopt;
  const auto wanted = slots;
  const auto spare = *limit - std::min(*limit, kDescriptorsForDaemon);
  slots = std::max(1, static_cast<int>(spare / kDescriptorsForSlot));
  return concat("Using ", slots, " of ", wanted, " slots, because the hard limit on open files is ",
                *limit, ". Raise it to ", needed, ", with LimitNOFILE under systemd.");
}

}  // namespace stoker::daemon
