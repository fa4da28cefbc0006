#pragma once

#include <algorithm>

#include "common/time.hpp"

namespace stoker {

// A log's line may have none, where it goes on from the one before.
inline std::string_view without_timestamp(std::string_view line) {
  constexpr auto kLength = TimestampFormatter::kLength;
  if (line.size() < kLength || line[kLength - 1] != 'Z' ||
      !parse_timestamp(line.substr(0, kLength)))
    return line;
  return line.substr(std::min(line.size(), kLength + 1));
}

}  // namespace stoker
