#include "common/text/escape_sequences.hpp"

#include <algorithm>

namespace stoker {
namespace {

constexpr char kEscape = '\x1b';

}  // namespace

// As ECMA-48 frames them.
std::size_t length_of_escape_sequence(std::string_view text) {
  if (text.starts_with("\x1b]")) {
    const auto end = text.find_first_of("\a\x1b", 2);
    return end == std::string_view::npos ? text.size() : end + (text[end] == kEscape ? 2 : 1);
  }
  const bool has_parameters = text.starts_with("\x1b[");
  std::size_t last = has_parameters ? 2 : 1;
  while (last < text.size() && text[last] >= ' ' && text[last] < (has_parameters ? '@' : '0'))
    ++last;
  return last + 1;
}

std::string_view without_escape_sequences(std::string_view line, std::string& buffer) {
  auto start = line.find(kEscape);
  if (start == std::string_view::npos) return line;
  buffer.clear();
  for (; start != std::string_view::npos; start = line.find(kEscape)) {
    buffer += line.substr(0, start);
    line.remove_prefix(
        std::min(line.size(), start + length_of_escape_sequence(line.substr(start))));
  }
  return buffer += line;
}

}  // namespace stoker
