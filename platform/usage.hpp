#pragma once

#include <algorithm>
#include <cstdint>

#include "common/time.hpp"

namespace stoker::platform {

// What some processes have cost.
struct Usage {
  Duration cpu{};
  std::uint64_t peak_memory = 0;  // In bytes, the most that they had at once.

  Usage& operator+=(const Usage& other) {
    cpu += other.cpu;
    peak_memory = std::max(peak_memory, other.peak_memory);
    return *this;
  }
};

}  // namespace stoker::platform
