#pragma once

#include <bitset>
#include <cstdint>
#include <memory>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "common/result.hpp"

namespace stoker::journal {

class MaskHints;

// Replaces secrets with ***. Those that overlap or touch become one.
class Masker {
 public:
  // A longer secret is kept as pieces of this size, which bounds the work for each byte of output
  // and how far past a cut we must look.
  static constexpr std::size_t kLongestPattern = 256;

  // Hides the secret, each of its lines without their white space, and the encoded forms of those.
  // Gives up, and returns false, once all patterns take more than about `memory_limit` bytes.
  bool add(std::string_view secret, std::size_t memory_limit = SIZE_MAX);

  // Hides all that a pattern in .NET's syntax matches.
  Result<> add_hint(std::string_view pattern);

  [[nodiscard]] std::string mask(std::string_view text) const;

  // Appends the first `length` bytes of `text`, masked. The rest of `text` is only looked at. The
  // first `hidden` bytes are known to be the end of a secret. Returns that number for the rest.
  std::size_t append_masked(std::string& out, std::string_view text, std::size_t length,
                            std::size_t hidden) const;

 private:
  void add_in_pieces(std::string_view form);
  void add_pattern(std::string_view pattern);
  [[nodiscard]] std::size_t next_candidate(std::string_view text, std::size_t from,
                                           std::size_t end) const;
  [[nodiscard]] std::size_t longest_match(std::string_view text) const;

  std::set<std::string, std::less<>> patterns_;
  // A bit for the hash of four bytes at each of a pattern's first few positions. That rules out
  // nearly every place in a text.
  std::vector<std::uint64_t> prefix_bits_;
  std::bitset<256> starts_of_short_patterns_;
  std::size_t shortest_ = SIZE_MAX;
  std::size_t memory_used_ = 0;
  std::shared_ptr<MaskHints> hints_;  // Null until there is one.
};

}  // namespace stoker::journal
