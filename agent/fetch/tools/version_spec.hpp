#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace stoker::fetch {

// "3.10.18" is {3, 10, 18}, so versions compare as they should.
using Version = std::vector<std::int64_t>;

std::optional<Version> parse_version(std::string_view text);
std::string format_version(const Version& version);

}  // namespace stoker::fetch
