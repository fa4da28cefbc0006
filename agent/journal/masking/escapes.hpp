#pragma once

#include <array>
#include <string_view>

namespace stoker::journal::masking {

// One thing that a text may mean at some place. A value below 256 is a character or a byte.
struct Reading {
  char32_t value;
  std::size_t end;

  bool operator==(const Reading&) const = default;
};

class Readings {
 public:
  void add(char32_t value, std::size_t end);

  [[nodiscard]] const Reading* begin() const { return readings_.data(); }
  [[nodiscard]] const Reading* end() const { return readings_.data() + size_; }

 private:
  std::array<Reading, 16> readings_{};
  std::size_t size_ = 0;
};

// First the character that stands at `at`. Then whatever an escape there stands for in a shell, a
// programming language, JSON, a URL or HTML, or in two of those, one inside the other.
Readings readings_at(std::string_view text, std::size_t at);

// Whether encoders leave it as it is.
constexpr bool is_never_escaped(char32_t c) {
  return (c >= '0' && c <= '9') || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_';
}

}  // namespace stoker::journal::masking
