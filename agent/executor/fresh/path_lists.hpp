#pragma once

#include "agent/job/work_order.hpp"
#include "platform/path.hpp"

namespace stoker::executor::fresh {

// These three go by the paths' text alone.
bool lies_in_any(const Path& path, const std::vector<Path>& folders);
// Whether it lies in one of `shared_paths`.
bool is_shared(const Path& path, const IsolationSettings& isolation);
// Those that lie in no other.
std::vector<Path> outermost(std::vector<Path> paths);

// None if the folder cannot be read.
std::vector<Path> links_in(const Path& folder);

}  // namespace stoker::executor::fresh
