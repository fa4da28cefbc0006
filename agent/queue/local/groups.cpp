#include "agent/queue/local/groups.hpp"

#include <algorithm>

namespace stoker::queue {
namespace {

constexpr std::ptrdiff_t kMostWaiting = 100;  // GitHub's limit for `queue: max`.

bool is_waiting(const GroupMember& member) {
  return !member.state.admitted && member.state.cancellation.empty();
}

}  // namespace

void join_group(std::vector<GroupMember>& members, std::int64_t run, const workflow::Claim& claim) {
  GroupMember newcomer{run, claim.key};
  if (!claim.lets_others_wait) {
    for (auto& member : members) {
      if (!member.state.cancellation.empty()) continue;
      if (member.state.admitted && !claim.cancels_in_progress) continue;
      member.state.cancellation =
          concat("Canceling since a higher priority waiting request for ", claim.group, " exists");
    }
  } else if (std::ranges::count_if(members, is_waiting) >= kMostWaiting) {
    newcomer.state.cancellation =
        concat(kMostWaiting, " others are already waiting for the group ", claim.group, ".");
  }
  members.push_back(std::move(newcomer));
  // One that never had the group holds up nobody, so later ones need not look at it.
  for (auto& member : members)
    member.state.released = !member.state.admitted && !is_waiting(member);
  admit_next(members);
}

void admit_next(std::vector<GroupMember>& members) {
  if (std::ranges::any_of(members, [](auto& member) { return member.state.admitted; })) return;
  const auto next = std::ranges::find_if(members, is_waiting);
  if (next != members.end()) next->state.admitted = true;
}

}  // namespace stoker::queue
