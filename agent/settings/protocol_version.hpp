#pragma once

#include <string_view>

namespace stoker::settings {

// The release of actions/runner whose protocol stoker speaks. The setting protocol_version
// replaces it, since GitHub turns old ones away.
inline constexpr std::string_view kProtocolVersion = "2.336.0";

}  // namespace stoker::settings
