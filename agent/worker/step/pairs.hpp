#pragma once

#include <functional>
#include <string_view>

#include "common/result.hpp"

namespace stoker::worker {

using PairHandler = std::function<void(std::string_view name, std::string_view value)>;

// Reads `name=value` and `name<<DELIMITER` entries, as in GITHUB_ENV. Those before an error are
// passed on, and so is a value with no name, which is one. A CR before the LF is part of the line,
// unless `strip_cr` is set.
Result<> read_pairs(std::string_view text, bool strip_cr, const PairHandler& on_pair);

}  // namespace stoker::worker
