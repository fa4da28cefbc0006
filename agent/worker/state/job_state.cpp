#include "agent/worker/state/job_state.hpp"

#include <unordered_set>

namespace stoker::worker {

Strings with_folders_first(const Strings& added, const Strings& earlier) {
  Strings folders;
  std::unordered_set<std::string_view> seen;
  for (const auto* list : {&added, &earlier}) {
    for (const auto& folder : *list) {
      if (seen.insert(folder).second) folders.push_back(folder);
    }
  }
  return folders;
}

}  // namespace stoker::worker
