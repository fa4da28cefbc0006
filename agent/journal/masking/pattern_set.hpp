#pragma once

#include <bitset>
#include <map>
#include <string>

#include "agent/journal/masking/search.hpp"

namespace stoker::journal::masking {

// Texts to find as they are. Adding one is an insert and a few bits.
class PatternSet {
 public:
  // Gives the set's own copy, which lives as long as the set does.
  std::string_view add(std::string_view pattern, bool may_be_wrapped);

  void find(std::string_view text, Ranges& found) const;
  // Appends how each pattern goes on that may be wrapped and starts with `head`.
  void find_rests(std::string_view head, std::vector<std::string_view>& rests) const;

  [[nodiscard]] std::size_t memory_used() const { return memory_used_; }

 private:
  void find_short(std::string_view text, Ranges& found) const;
  [[nodiscard]] bool may_start(std::string_view text) const;
  [[nodiscard]] std::size_t longest_match(std::string_view text) const;

  std::map<std::string, bool, std::less<>> patterns_;  // With whether each may be wrapped.
  // The four bytes at each of a pattern's first few positions. That rules out nearly all of a text.
  HashFilter<19> samples_;
  HashFilter<17> starts_;  // Its first eight bytes, or four if it is shorter.
  std::bitset<256> starts_of_short_patterns_;
  bool has_short_patterns_ = false;
  std::size_t stride_ = 0;  // From one sample of a text to the next. 0 without a pattern to sample.
  std::size_t memory_used_ = 0;
};

}  // namespace stoker::journal::masking
