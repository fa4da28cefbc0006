#include "agent/journal/masking/escaped_secrets.hpp"

#include <span>

#include "common/text/unicode.hpp"

namespace stoker::journal::masking {
namespace {

constexpr std::size_t kMostBytesBefore = 3;
// A program that escapes a character does so each time, but for bash's "~" and the like.
constexpr int kPlacesPerCharacter = 3;
constexpr std::size_t kOverheadPerPlace = 72;
constexpr char32_t kAnyValue = 0xFFFFFFFF;
constexpr int kMostQuotesBetween = 4;

std::uint64_t key_of(std::string_view before, char32_t value) {
  std::uint64_t key = 1;
  for (const char c : before) key = key << 8 | static_cast<unsigned char>(c);
  return key << 32 | value;
}

constexpr bool is_quote(char32_t c) {
  return c == '\'' || c == '"';
}

// Around these a shell closes its quotes and opens others, as in 'it'\''s', and SQL doubles them.
constexpr bool interrupts_quoting(char32_t c) {
  return is_quote(c) || c < ' ' || c >= 0x7F;
}

// All the offsets that a comparison may have come to: "\\" is one backslash or two.
class Positions {
 public:
  void add(std::size_t at) {
    if (size_ < offsets_.size() && std::ranges::count(all(), at) == 0) offsets_[size_++] = at;
  }
  [[nodiscard]] std::span<const std::size_t> all() const { return {offsets_.data(), size_}; }

 private:
  std::array<std::size_t, 64> offsets_{};
  std::size_t size_ = 0;
};

void add_ends(std::string_view text, std::span<const std::size_t> starts, char32_t value,
              Positions& ends) {
  for (const auto start : starts) {
    for (const auto& reading : readings_at(text, start)) {
      if (reading.value == value) ends.add(reading.end);
    }
  }
}

// The character may be written as one, or byte by byte.
Positions past_character(std::string_view text, const Positions& starts, char32_t character,
                         std::string_view bytes) {
  auto ends = starts;
  for (const char byte : bytes) {
    Positions next;
    add_ends(text, ends.all(), static_cast<unsigned char>(byte), next);
    ends = next;
  }
  if (bytes.size() > 1) add_ends(text, starts.all(), character, ends);
  return ends;
}

Positions past_any_quotes(std::string_view text, Positions positions) {
  std::size_t done = 0;
  for (int round = 0; round < kMostQuotesBetween; ++round) {
    const auto fresh = positions.all().subspan(done);
    done += fresh.size();
    add_ends(text, fresh, '\'', positions);
    add_ends(text, fresh, '"', positions);
  }
  return positions;
}

// Where `rest` ends if the text spells it from `at` on, and else 0.
std::size_t end_of_spelling(std::string_view text, std::size_t at, std::string_view rest) {
  Positions positions;
  positions.add(at);
  for (bool was_interrupting = false; !rest.empty();) {
    const auto from = rest;
    const auto character = take_character(rest).value_or(kReplacementCharacter);
    const auto bytes = from.substr(0, from.size() - rest.size());
    auto next = past_character(text, positions, character, bytes);
    // A quote that closes the secret's string is not the secret's.
    const bool is_done = rest.empty() && !next.all().empty();
    if (!is_done && (was_interrupting || interrupts_quoting(character)))
      next = past_character(text, past_any_quotes(text, positions), character, bytes);
    if (next.all().empty()) return 0;
    positions = next;
    was_interrupting = interrupts_quoting(character);
  }
  return std::ranges::max(positions.all());
}

// Rules out most of what logs have: "42%]", "a && b".
bool may_be_escape(std::string_view text, std::size_t at) {
  if (text[at] == '+' || text[at] == '\\') return true;
  return at + 1 < text.size() &&
         (is_never_escaped(static_cast<unsigned char>(text[at + 1])) || text[at + 1] == '#');
}

bool are_different_words(std::string_view a, std::string_view b) {
  return !a.empty() && !b.empty() && a.front() != b.front() &&
         is_never_escaped(static_cast<unsigned char>(a.front())) &&
         is_never_escaped(static_cast<unsigned char>(b.front()));
}

}  // namespace

void EscapedSecrets::add_place(const Place& place, char32_t value) {
  const auto before =
      place.secret.substr(0, place.at).substr(place.at - std::min(place.at, kMostBytesBefore));
  const auto key = key_of(before, value);
  keys_.add(key_of(before, kAnyValue));
  has_place_at_start_ = has_place_at_start_ || before.empty();
  places_.emplace(key, place);
  keys_.add(key);
  values_.set(value % values_.size());
}

void EscapedSecrets::add(std::string_view secret) {
  const auto is_plain = [](unsigned char c) { return is_never_escaped(c); };
  if (std::ranges::all_of(secret, is_plain) || !known_.insert(secret.data()).second) return;
  std::array<std::uint8_t, 256> counts{};  // By first byte.
  for (auto rest = secret; !rest.empty();) {
    const auto at = secret.size() - rest.size();
    const auto first = static_cast<unsigned char>(rest.front());
    const auto character = take_character(rest).value_or(kReplacementCharacter);
    if (is_never_escaped(character) || counts[first] == kPlacesPerCharacter) continue;
    ++counts[first];
    const Place place{secret, at, secret.size() - rest.size()};
    add_place(place, character);
    if (first != character) add_place(place, first);
    if (interrupts_quoting(character) && !is_quote(character)) add_place(place, '\'');
  }
}

std::size_t EscapedSecrets::memory_used() const {
  return places_.size() * kOverheadPerPlace;
}

void EscapedSecrets::look_up(std::string_view text, std::size_t at, const Reading& reading,
                             Ranges& found) const {
  if (!values_[reading.value % values_.size()]) return;
  for (std::size_t before = 0; before <= std::min(at, kMostBytesBefore); ++before) {
    // A bare quote that starts a secret is no escape.
    if (before == 0 && is_quote(static_cast<unsigned char>(text[at]))) continue;
    const auto key = key_of(text.substr(at - before, before), reading.value);
    if (!keys_.may_have(key)) continue;
    const auto [first, last] = places_.equal_range(key);
    for (auto entry = first; entry != last; ++entry) {
      const auto& place = entry->second;
      if (are_different_words(text.substr(reading.end), place.secret.substr(place.after)) ||
          !text.substr(0, at).ends_with(place.secret.substr(0, place.at)))
        continue;
      if (const auto end = end_of_spelling(text, at, place.secret.substr(place.at)); end > 0)
        add_range(found, at - place.at, end);
    }
  }
}

bool EscapedSecrets::may_have_place(std::string_view text, std::size_t at) const {
  for (std::size_t before = 1; before <= std::min(at, kMostBytesBefore); ++before) {
    if (keys_.may_have(key_of({text.data() + at - before, before}, kAnyValue))) return true;
  }
  return false;
}

void EscapedSecrets::look_at(std::string_view text, std::size_t at, Ranges& found) const {
  const auto c = static_cast<unsigned char>(text[at]);
  if (is_quote(c)) {
    if (values_[c] && may_have_place(text, at)) look_up(text, at, {c, at + 1}, found);
    return;
  }
  if (!may_be_escape(text, at) || (!has_place_at_start_ && !may_have_place(text, at))) return;
  const auto readings = readings_at(text, at);
  for (const auto* escape = readings.begin() + 1; escape != readings.end(); ++escape)
    look_up(text, at, *escape, found);
}

void EscapedSecrets::search(std::string_view text, Ranges& found) const {
  const auto may_open_escape = [](unsigned char c) {
    // A sum, because g++ makes a branch of "or".
    const auto is = [c](unsigned char other) { return static_cast<unsigned char>(c == other); };
    return static_cast<unsigned char>(is('\\') + is('%') + is('&') + is('+') + is('"') +
                                      is('\'')) != 0;
  };
  visit_bytes_that(text, may_open_escape, [&](std::size_t at) { look_at(text, at, found); });
}

}  // namespace stoker::journal::masking
