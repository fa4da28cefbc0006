#pragma once

#include <string>
#include <string_view>

namespace stoker {

// A line as a terminal would show it, without colours and the like. The result may be in `buffer`.
std::string_view without_escape_sequences(std::string_view line, std::string& buffer);

}  // namespace stoker
