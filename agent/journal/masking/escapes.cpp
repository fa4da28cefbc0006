#include "agent/journal/masking/escapes.hpp"

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <optional>

#include "common/text/unicode.hpp"

namespace stoker::journal::masking {
namespace {

constexpr int kMostLayers = 2;
constexpr int kHex = 16;
constexpr std::size_t kMostDigits = 8;

Readings read_layers(std::string_view text, std::size_t at, int layers);

// With so many digits, or with any number of them before `closer`.
std::optional<Reading> number_at(std::string_view text, std::size_t at, int base,
                                 std::size_t digits, char closer = 0) {
  if (at >= text.size()) return std::nullopt;
  const auto room = text.substr(at, digits);
  std::uint32_t value = 0;
  const auto parsed = std::from_chars(room.data(), room.data() + room.size(), value, base);
  if (parsed.ec != std::errc()) return std::nullopt;
  const auto end = static_cast<std::size_t>(parsed.ptr - text.data());
  if (closer == 0 ? end != at + digits : !text.substr(end).starts_with(closer)) return std::nullopt;
  return Reading{value, closer == 0 ? end : end + 1};
}

// From the "u" of \u00e9 or %u00E9. Half of a pair takes the other half with it.
std::optional<Reading> utf16_at(std::string_view text, std::size_t at, int layers) {
  const auto high = number_at(text, at + 1, kHex, 4);
  if (!high || !is_high_surrogate(high->value)) return high;
  for (const auto& opener : read_layers(text, high->end, layers)) {
    if (!text.substr(opener.end).starts_with('u')) continue;
    if (const auto low = number_at(text, opener.end + 1, kHex, 4))
      return Reading{join_surrogates(high->value, low->value), low->end};
  }
  return std::nullopt;
}

std::optional<Reading> after_backslash(std::string_view text, std::size_t at, int layers) {
  constexpr std::string_view kLetters = "abeEfnrtv";
  constexpr std::string_view kMeanings = "\a\b\x1b\x1b\f\n\r\t\v";
  const auto rest = text.substr(at);
  if (rest.starts_with("x{") || rest.starts_with("u{"))
    return number_at(text, at + 2, kHex, kMostDigits, '}');
  if (rest.starts_with('x')) return number_at(text, at + 1, kHex, 2);
  if (rest.starts_with('u')) return utf16_at(text, at, layers);
  if (rest.starts_with('U')) return number_at(text, at + 1, kHex, kMostDigits);
  if (const auto letter = kLetters.find(rest.front()); letter != std::string_view::npos)
    return Reading{static_cast<char32_t>(kMeanings[letter]), at + 1};
  return number_at(text, at, 8, 3);
}

std::optional<Reading> after_ampersand(std::string_view text, std::size_t at) {
  constexpr std::array<std::string_view, 5> kNames{"amp;", "lt;", "gt;", "quot;", "apos;"};
  constexpr std::string_view kMeanings = "&<>\"'";
  const auto rest = text.substr(at);
  if (rest.starts_with("#x") || rest.starts_with("#X"))
    return number_at(text, at + 2, kHex, kMostDigits, ';');
  if (rest.starts_with('#')) return number_at(text, at + 1, 10, kMostDigits, ';');
  for (std::size_t i = 0; i < kNames.size(); ++i) {
    if (rest.starts_with(kNames[i]))
      return Reading{static_cast<char32_t>(kMeanings[i]), at + kNames[i].size()};
  }
  return std::nullopt;
}

// What follows `opener` may itself be escaped, by as many layers as that was.
void add_escapes(std::string_view text, const Reading& opener, int layers, Readings& out) {
  const auto at = opener.end;
  if (opener.value == '+') out.add(' ', at);
  if (at == text.size()) return;
  std::optional<Reading> escape;
  if (opener.value == '\\') {
    escape = after_backslash(text, at, layers);
    for (const auto& next : read_layers(text, at, layers)) {
      if (!is_never_escaped(next.value)) out.add(next.value, next.end);
    }
  } else if (opener.value == '%') {
    escape = text[at] == 'u' ? utf16_at(text, at, layers) : number_at(text, at, kHex, 2);
  } else if (opener.value == '&') {
    escape = after_ampersand(text, at);
  } else if (opener.value == '$' && text[at] == '\'') {
    escape = Reading{'\'', at + 1};
  }
  if (escape) out.add(escape->value, escape->end);
}

Readings read_layers(std::string_view text, std::size_t at, int layers) {
  Readings readings;
  if (at >= text.size()) return readings;
  auto rest = text.substr(at);
  const auto character = take_character(rest).value_or(kReplacementCharacter);
  readings.add(character, text.size() - rest.size());
  for (int layer = 0; layer < layers; ++layer) {
    const auto* known = readings.end();
    for (const auto* opener = readings.begin(); opener != known; ++opener)
      add_escapes(text, *opener, layer, readings);
    if (readings.end() == known) break;
  }
  return readings;
}

}  // namespace

void Readings::add(char32_t value, std::size_t end) {
  const Reading reading{value, end};
  if (size_ < readings_.size() && std::ranges::count(*this, reading) == 0)
    readings_[size_++] = reading;
}

Readings readings_at(std::string_view text, std::size_t at) {
  return read_layers(text, at, kMostLayers);
}

}  // namespace stoker::journal::masking
