#pragma once

#include <bitset>
#include <unordered_map>
#include <unordered_set>

#include "agent/journal/masking/escapes.hpp"
#include "agent/journal/masking/search.hpp"

namespace stoker::journal::masking {

// Finds secrets of which any characters are escaped or quoted, in any way. No two programs agree on
// which characters need that, so their results cannot be listed beforehand.
//
// Up to its first escape a secret stands as it is. So each escape in a text is looked up with the
// few bytes before it, and only then is the rest compared.
class EscapedSecrets {
 public:
  // It keeps the view, which must be valid UTF-8. Giving the same view again does nothing.
  void add(std::string_view secret);

  void find(std::string_view text, Ranges& found) const {
    if (!places_.empty()) search(text, found);
  }

  [[nodiscard]] std::size_t memory_used() const;

 private:
  // Where a secret's first escape may be.
  struct Place {
    std::string_view secret;
    std::size_t at;
    std::size_t after;
  };

  void add_place(const Place& place, char32_t value);
  void search(std::string_view text, Ranges& found) const;
  [[nodiscard]] bool may_have_place(std::string_view text, std::size_t at) const;
  void look_at(std::string_view text, std::size_t at, Ranges& found) const;
  void look_up(std::string_view text, std::size_t at, const Reading& reading, Ranges& found) const;

  std::unordered_multimap<std::uint64_t, Place> places_;
  std::unordered_set<const char*> known_;
  HashFilter<16> keys_;
  std::bitset<256> values_;  // The low byte of each that has a place.
  bool has_place_at_start_ = false;
};

}  // namespace stoker::journal::masking
