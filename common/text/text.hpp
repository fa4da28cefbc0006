#pragma once

#include <concepts>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace stoker {

using Strings = std::vector<std::string>;

namespace detail {
inline void append(std::string& out, std::string_view text) {
  out += text;
}
inline void append(std::string& out, char c) {
  out += c;
}
template <std::integral Number>
void append(std::string& out, Number number) {
  out += std::to_string(number);
}
}  // namespace detail

// Joins strings, characters and whole numbers.
template <class... Parts>
std::string concat(const Parts&... parts) {
  std::string out;
  (detail::append(out, parts), ...);
  return out;
}

template <class Range>
std::string join(const Range& parts, std::string_view separator) {
  std::string out;
  std::string_view between;
  for (const auto& part : parts) {
    out.append(between).append(part);
    between = separator;
  }
  return out;
}

constexpr bool is_space(char c) {
  return c == ' ' || (c >= '\t' && c <= '\r');
}
constexpr bool is_digit(char c) {
  return c >= '0' && c <= '9';
}
constexpr bool is_letter(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

std::string_view trim(std::string_view text);
std::string_view trim_start(std::string_view text);
std::string_view trim_end(std::string_view text);
bool contains(std::string_view text, std::string_view part);
std::string replace_all(std::string_view text, std::string_view from, std::string_view to);
std::vector<std::string_view> split(std::string_view text, char separator);

// Removes the first line from `text` and returns it. A line ends at LF, CRLF or a lone CR.
std::string_view take_line(std::string_view& text);
std::vector<std::string_view> split_lines(std::string_view text);

struct Halves {
  std::string_view before;
  std::string_view after;
};
// Splits at the first `separator`, if there is one.
std::optional<Halves> split_once(std::string_view text, std::string_view separator);

std::optional<std::int64_t> parse_integer(std::string_view text);

// Only ASCII letters change.
std::string to_lower(std::string_view text);
// Unicode's one-to-one mappings, the same in every locale.
std::string to_upper(std::string_view text);
bool equals_ignoring_case(std::string_view a, std::string_view b);

}  // namespace stoker
