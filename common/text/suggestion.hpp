#pragma once

#include <string>
#include <string_view>

#include "common/text/text.hpp"

namespace stoker {

// The one of `known` that `name` may be a typo of, or null.
const std::string* likely_meaning(std::string_view name, const Strings& known);

// Advice for a name that is not among `known`: the one it may be a typo of, else the whole list.
std::string suggest(std::string_view name, const Strings& known);

}  // namespace stoker
