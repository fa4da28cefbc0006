#pragma once

#include <functional>
#include <future>
#include <vector>

#include "common/result.hpp"

namespace stoker::journal {

// Syncs that are under way at once share the file system's commit and the disk's flush, so all take
// about as long as one. It blocks, and gives the first failure.
inline Result<> sync_side_by_side(const std::vector<std::function<Result<>()>>& syncs) {
  std::vector<std::future<Result<>>> begun;
  begun.reserve(syncs.size());
  for (const auto& sync : syncs) {
    // A job that has reached its process_limit leaves its worker no thread.
    constexpr auto kOnAThreadIfAny = std::launch::async | std::launch::deferred;
    const auto where = &sync == &syncs.back() ? std::launch::deferred : kOnAThreadIfAny;
    begun.push_back(std::async(where, std::cref(sync)));
  }
  if (!begun.empty()) begun.back().wait();
  for (auto& outcome : begun) STOKER_TRY(outcome.get());
  return success();
}

}  // namespace stoker::journal
