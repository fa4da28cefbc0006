#pragma once

#include <cstdint>
#include <vector>

#include "agent/workflow/progress.hpp"

// The rules of a concurrency group. Each function takes its members oldest first.
namespace stoker::queue {

struct GroupMember {
  std::int64_t run = 0;
  std::string key;
  workflow::ClaimState state;
};

void join_group(std::vector<GroupMember>& members, std::int64_t run, const workflow::Claim& claim);
// One at a time is admitted. One that is then cancelled keeps its place until it has left.
void admit_next(std::vector<GroupMember>& members);

}  // namespace stoker::queue
