#pragma once

#include <string_view>

namespace stoker {

std::string_view version();

}  // namespace stoker
