#pragma once

#include <cstdint>

#include "common/time.hpp"

namespace stoker::settings {

// Zero is no limit.
struct StoreLimit {
  Duration retention{};    // For an artifact since it was made, for a cache since it was last used.
  std::uint64_t size = 0;  // Of all together.
};

struct StoreLimits {
  StoreLimit artifacts;
  StoreLimit caches;
};

}  // namespace stoker::settings
