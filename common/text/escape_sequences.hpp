#pragma once

#include <string>
#include <string_view>

namespace stoker {

// Of the sequence that `text` starts with. It may reach past the end of the text.
std::size_t length_of_escape_sequence(std::string_view text);

// A line as a terminal would show it, without colours and the like. The result may be in `buffer`.
std::string_view without_escape_sequences(std::string_view line, std::string& buffer);

}  // namespace stoker
