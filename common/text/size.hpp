#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "common/result.hpp"

namespace stoker {

// Reads "500MB", "1.5 GiB", "20G" or "0". A bare letter counts in powers of 1024.
Result<std::uint64_t> parse_size(std::string_view text);
// Such as "512 B" or "1.5 GiB".
std::string format_size(std::uint64_t bytes);

}  // namespace stoker
