#pragma once

#include <cstdint>

namespace stoker::platform {

// For two processes that both have work at once: moves the calling thread to another processor if
// `pid` is on this one. A kernel that saves power would leave them to take turns for some
// milliseconds.
void make_way_for(std::int64_t pid);

}  // namespace stoker::platform
