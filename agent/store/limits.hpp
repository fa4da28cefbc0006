#pragma once

#include <cstdint>

#include "common/time.hpp"

namespace stoker::store {

// Zero is no limit.
struct Limit {
  Duration retention{};    // For an artifact since it was made, for a cache since it was last used.
  std::uint64_t size = 0;  // Of all together.
};

struct Limits {
  Limit artifacts;
  Limit caches;
};

}  // namespace stoker::store
