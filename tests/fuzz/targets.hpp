#pragma once

#include <map>
#include <string_view>

namespace stoker::testing {

// Each feeds one parser, and uses what comes out. Its seeds are in seeds/NAME/.
using FuzzTarget = void (*)(std::string_view input);
const std::map<std::string_view, FuzzTarget>& fuzz_targets();

}  // namespace stoker::testing
