#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "common/result.hpp"

namespace stoker {

inline constexpr char32_t kReplacementCharacter = 0xFFFD;

// Removes the first character of non-empty UTF-8 `text`. If it is malformed, removes the longest
// prefix that could have begun a character and returns nothing.
std::optional<char32_t> take_character(std::string_view& text);
void append_utf8(std::string& out, char32_t character);

constexpr bool is_high_surrogate(char32_t unit) {
  return unit >= 0xD800 && unit < 0xDC00;
}
constexpr char32_t join_surrogates(char32_t high, char32_t low) {
  if (low < 0xDC00 || low > 0xDFFF) return kReplacementCharacter;
  return 0x10000 + ((high & 0x3FF) << 10 | (low & 0x3FF));
}

// The offset of the first malformed byte, or npos.
std::size_t find_invalid_utf8(std::string_view text);
// For a file that a user wrote.
Result<> require_utf8(std::string_view text);
// Each malformed sequence becomes U+FFFD.
void append_valid_utf8(std::string& out, std::string_view text);
std::string to_valid_utf8(std::string_view text);

// The greatest offset up to `offset` that is not inside a character.
std::size_t character_start(std::string_view text, std::size_t offset);

// GitHub states its limits in UTF-16 code units.
std::size_t utf16_length(std::string_view text);
std::string_view truncate_to_utf16_length(std::string_view text, std::size_t length);

// A file's bytes as UTF-8 with no byte order mark. UTF-16 and UTF-32 are known by their mark.
// Other input is returned unchecked.
std::string decode_text(std::string_view bytes);

}  // namespace stoker
