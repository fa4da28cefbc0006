#include "common/error.hpp"

#include <algorithm>
#include <utility>

#include "common/text/text.hpp"
#include "common/text/unicode.hpp"

namespace stoker {
namespace {

constexpr std::size_t kLongestQuotedLine = 240;

std::string_view line_of(std::string_view source, int number) {
  for (int line = 1; line < number && !source.empty(); ++line) take_line(source);
  return take_line(source);
}

std::string place_of(const Error& error) {
  if (error.position.line == 0) return error.file;
  return concat(error.file, error.file.empty() ? "line " : ":", error.position.line, ":",
                error.position.column);
}

}  // namespace

Position position_at(std::string_view text, std::size_t offset) {
  const auto before = text.substr(0, offset);
  const auto line = before.substr(before.rfind('\n') + 1);
  return {static_cast<int>(std::ranges::count(before, '\n') + 1),
          static_cast<int>(utf16_length(line) + 1)};
}

Error Error::during(std::string_view activity) const {
  Error result = *this;
  result.message = concat(activity, ": ", message);
  return result;
}

Error Error::advising(std::string next_step) const {
  Error result = *this;
  result.advice = std::move(next_step);
  return result;
}

Error Error::at(Position where) const {
  Error result = *this;
  if (result.position.line == 0) result.position = where;
  return result;
}

Error Error::in_file(std::string_view name, std::string_view source) const {
  Error result = *this;
  if (!file.empty()) return result;
  result.file = name;
  const auto line = line_of(source, position.line);
  if (position.line > 0 && line.size() <= kLongestQuotedLine) {
    result.quoted_line = to_valid_utf8(line);
    std::ranges::replace_if(result.quoted_line, [](unsigned char c) { return c < ' '; }, ' ');
  }
  return result;
}

std::string Error::one_line() const {
  const auto place = place_of(*this);
  std::string line = place.empty() ? message : concat(place, ": ", message);
  if (!advice.empty()) line += concat(line.ends_with('.') ? " " : ". ", advice);
  return line;
}

std::string Error::report() const {
  std::string text = concat("error: ", message, "\n");
  if (const auto place = place_of(*this); !place.empty()) text += concat("  ", place, "\n");
  if (!quoted_line.empty()) {
    const auto number = std::to_string(position.line);
    const auto indent = static_cast<std::size_t>(std::max(position.column - 1, 0));
    text += concat("  ", number, " | ", quoted_line, "\n");
    text += concat("  ", std::string(number.size(), ' '), " | ", std::string(indent, ' '), "^\n");
  }
  if (!advice.empty()) text += concat("  ", advice, "\n");
  return text;
}

Error input_error(std::string message, std::string advice) {
  return {.fault = Fault::input, .message = std::move(message), .advice = std::move(advice)};
}

Error machine_error(std::string message, std::string advice) {
  return {.fault = Fault::machine, .message = std::move(message), .advice = std::move(advice)};
}

Error server_error(std::string message, std::string advice) {
  return {.fault = Fault::server, .message = std::move(message), .advice = std::move(advice)};
}

Error internal_error(std::string message) {
  return {.fault = Fault::stoker,
          .message = std::move(message),
          .advice = "This is a bug in stoker. Please report it."};
}

}  // namespace stoker
