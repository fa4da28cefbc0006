#pragma once

#include "common/result.hpp"
#include "common/text/text.hpp"
#include "common/time.hpp"
#include "platform/path.hpp"

namespace stoker::history {

// Those of the last day always stay: a queue may still be reading them.
inline constexpr Duration kShortestRetention = std::chrono::hours(24);

// Removes the job folders that are older than `retention`, and then the oldest until the rest fit
// `size`. Zero is no limit. It blocks, and gives their number.
Result<int> prune_journals(const Path& jobs, Duration retention, std::uint64_t size,
                           const Strings& running);

}  // namespace stoker::history
