#include "common/text/text.hpp"

#include <algorithm>
#include <charconv>

namespace stoker {

std::string_view trim_start(std::string_view text) {
  while (!text.empty() && is_space(text.front())) text.remove_prefix(1);
  return text;
}

std::string_view trim_end(std::string_view text) {
  while (!text.empty() && is_space(text.back())) text.remove_suffix(1);
  return text;
}

std::string_view trim(std::string_view text) {
  return trim_end(trim_start(text));
}

bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

std::string replace_all(std::string_view text, std::string_view from, std::string_view to) {
  std::string out;
  while (const auto halves = split_once(text, from)) {
    out.append(halves->before).append(to);
    text = halves->after;
  }
  return out.append(text);
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  while (const auto halves = split_once(text, {&separator, 1})) {
    parts.push_back(halves->before);
    text = halves->after;
  }
  parts.push_back(text);
  return parts;
}

std::string_view take_line(std::string_view& text) {
  const auto line = text.substr(0, text.find_first_of("\r\n"));
  text.remove_prefix(line.size());
  text.remove_prefix(text.starts_with("\r\n") ? 2 : std::min<std::size_t>(text.size(), 1));
  return line;
}

std::vector<std::string_view> split_lines(std::string_view text) {
  std::vector<std::string_view> lines;
  while (!text.empty()) lines.push_back(take_line(text));
  return lines;
}

std::optional<Halves> split_once(std::string_view text, std::string_view separator) {
  const auto at = text.find(separator);
  if (at == std::string_view::npos || separator.empty()) return std::nullopt;
  return Halves{text.substr(0, at), text.substr(at + separator.size())};
}

std::optional<std::int64_t> parse_integer(std::string_view text) {
  std::int64_t number = 0;
  const char* end = text.data() + text.size();
  const auto parsed = std::from_chars(text.data(), end, number);
  if (parsed.ec != std::errc() || parsed.ptr != end) return std::nullopt;
  return number;
}

std::string to_lower(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) {
    if (is_letter(c)) c = static_cast<char>(c | 0x20);
  }
  return lower;
}

bool equals_ignoring_case(std::string_view a, std::string_view b) {
  for (std::size_t i = 0; i < std::min(a.size(), b.size()); ++i) {
    if (((a[i] | b[i]) & 0x80) != 0) return to_upper(a.substr(i)) == to_upper(b.substr(i));
    if (a[i] != b[i] && !(is_letter(a[i]) && (a[i] ^ b[i]) == 0x20)) return false;
  }
  return a.size() == b.size();
}

}  // namespace stoker
