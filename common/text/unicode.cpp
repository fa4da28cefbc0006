#include "common/text/unicode.hpp"

#include <array>
#include <cstdint>
#include <cstring>

namespace stoker {
namespace {

using namespace std::string_view_literals;

bool is_continuation(char byte) {
  return (byte & 0xC0) == 0x80;
}

struct WideEncoding {
  std::string_view mark;
  std::size_t width;
  bool big_endian;
};

constexpr WideEncoding kUtf16Little{"\xFF\xFE"sv, 2, false};
constexpr WideEncoding kUtf16Big{"\xFE\xFF"sv, 2, true};
constexpr std::array kWideEncodings{WideEncoding{"\xFF\xFE\0\0"sv, 4, false},
                                    WideEncoding{"\0\0\xFE\xFF"sv, 4, true}, kUtf16Little,
                                    kUtf16Big};

char32_t first_unit(std::string_view bytes, const WideEncoding& encoding) {
  char32_t unit = 0;
  for (std::size_t i = 0; i < encoding.width; ++i) {
    const auto byte = bytes[encoding.big_endian ? i : encoding.width - 1 - i];
    unit = unit << 8 | static_cast<unsigned char>(byte);
  }
  return unit;
}

std::string decode_wide(std::string_view bytes, const WideEncoding& encoding) {
  std::string text;
  while (bytes.size() >= encoding.width) {
    char32_t character = first_unit(bytes, encoding);
    bytes.remove_prefix(encoding.width);
    if (is_high_surrogate(character) && bytes.size() >= encoding.width) {
      character = join_surrogates(character, first_unit(bytes, encoding));
      if (character != kReplacementCharacter) bytes.remove_prefix(encoding.width);
    }
    append_utf8(text, character);
  }
  if (!bytes.empty()) append_utf8(text, kReplacementCharacter);
  return text;
}

}  // namespace

std::optional<char32_t> take_character(std::string_view& text) {
  const auto lead = static_cast<unsigned char>(text.front());
  text.remove_prefix(1);
  if (lead < 0x80) return lead;
  if (lead < 0xC2 || lead > 0xF4) return std::nullopt;

  const int following = 1 + (lead >= 0xE0 ? 1 : 0) + (lead >= 0xF0 ? 1 : 0);
  // A narrower range for the second byte rules out overlong forms and surrogates.
  unsigned low = 0x80;
  unsigned high = 0xBF;
  if (lead == 0xE0) low = 0xA0;
  if (lead == 0xF0) low = 0x90;
  if (lead == 0xED) high = 0x9F;
  if (lead == 0xF4) high = 0x8F;

  char32_t character = lead & (0x3FU >> following);
  for (int i = 0; i < following; ++i, low = 0x80, high = 0xBF) {
    const unsigned byte = text.empty() ? 0 : static_cast<unsigned char>(text.front());
    if (byte < low || byte > high) return std::nullopt;
    character = character << 6 | (byte & 0x3F);
    text.remove_prefix(1);
  }
  return character;
}

void append_utf8(std::string& out, char32_t character) {
  if (character > 0x10FFFF || (character >= 0xD800 && character <= 0xDFFF)) {
    character = kReplacementCharacter;
  }
  if (character < 0x80) {
    out += static_cast<char>(character);
    return;
  }
  const int following = 1 + (character >= 0x800 ? 1 : 0) + (character >= 0x10000 ? 1 : 0);
  out += static_cast<char>(0xFF80U >> following | character >> (6 * following));
  for (int shift = 6 * (following - 1); shift >= 0; shift -= 6) {
    out += static_cast<char>(0x80 | (character >> shift & 0x3F));
  }
}

std::size_t find_invalid_utf8(std::string_view text) {
  for (auto rest = text; !rest.empty();) {
    if (std::uint64_t word = 0; rest.size() >= sizeof word) {
      std::memcpy(&word, rest.data(), sizeof word);
      if ((word & 0x8080808080808080) == 0) {
        rest.remove_prefix(sizeof word);
        continue;
      }
    }
    const auto offset = text.size() - rest.size();
    if ((rest.front() & 0x80) == 0) {
      rest.remove_prefix(1);
    } else if (!take_character(rest)) {
      return offset;
    }
  }
  return std::string_view::npos;
}

Result<> require_utf8(std::string_view text) {
  const auto offset = find_invalid_utf8(text);
  if (offset == std::string_view::npos) return success();
  return input_error("the text is not valid UTF-8", "Save the file as UTF-8.")
      .at(position_at(text, offset));
}

void append_valid_utf8(std::string& out, std::string_view text) {
  while (true) {
    const auto valid = text.substr(0, find_invalid_utf8(text));
    out += valid;
    text.remove_prefix(valid.size());
    if (text.empty()) return;
    append_utf8(out, take_character(text).value_or(kReplacementCharacter));
  }
}

std::string to_valid_utf8(std::string_view text) {
  std::string valid;
  append_valid_utf8(valid, text);
  return valid;
}

std::size_t character_start(std::string_view text, std::size_t offset) {
  if (offset >= text.size()) return text.size();
  for (std::size_t back = 0; back < 4 && back <= offset; ++back) {
    if (!is_continuation(text[offset - back])) return offset - back;
  }
  return offset;
}

std::size_t utf16_length(std::string_view text) {
  std::size_t length = 0;
  while (!text.empty()) length += take_character(text).value_or(0) > 0xFFFF ? 2U : 1U;
  return length;
}

std::string_view truncate_to_utf16_length(std::string_view text, std::size_t length) {
  for (auto rest = text; !rest.empty();) {
    const auto offset = text.size() - rest.size();
    const std::size_t units = take_character(rest).value_or(0) > 0xFFFF ? 2 : 1;
    if (units > length) return text.substr(0, offset);
    length -= units;
  }
  return text;
}

std::string decode_text(std::string_view bytes) {
  if (bytes.starts_with("\xEF\xBB\xBF")) return std::string(bytes.substr(3));
  for (const auto& encoding : kWideEncodings) {
    if (bytes.starts_with(encoding.mark)) {
      return decode_wide(bytes.substr(encoding.mark.size()), encoding);
    }
  }
  if (bytes.size() >= 4) {
    const auto zeros_at = [&](std::size_t i) { return bytes[i] == 0 && bytes[i + 2] == 0; };
    if (zeros_at(0) != zeros_at(1))
      return decode_wide(bytes, zeros_at(0) ? kUtf16Big : kUtf16Little);
  }
  return std::string(bytes);
}

}  // namespace stoker
