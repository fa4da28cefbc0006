#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <string_view>
#include <vector>

// What the searches for secrets share.
namespace stoker::journal::masking {

struct Range {
  std::size_t begin = 0;
  std::size_t end = 0;
};
using Ranges = std::vector<Range>;  // In any order, and they may overlap.

inline void add_range(Ranges& ranges, std::size_t begin, std::size_t end) {
  if (ranges.empty() || begin < ranges.back().begin || begin > ranges.back().end) {
    ranges.push_back({begin, end});
  } else {
    ranges.back().end = std::max(ranges.back().end, end);
  }
}

// A set of numbers that may err, but only by having too many. It has 2^kLog2 bits.
template <unsigned kLog2>
class HashFilter {
 public:
  void add(std::uint64_t key) {
    const auto hash = hash_of(key);
    bits_[hash / 64] |= std::uint64_t{1} << (hash % 64);
  }
  [[nodiscard]] bool may_have(std::uint64_t key) const {
    const auto hash = hash_of(key);
    return (bits_[hash / 64] >> (hash % 64) & 1) != 0;
  }

 private:
  static std::uint64_t hash_of(std::uint64_t key) {
    return key * 0x9E3779B97F4A7C15U >> (64 - kLog2);
  }

  std::array<std::uint64_t, (std::size_t{1} << kLog2) / 64> bits_{};
};

template <class Word>
Word word_at(const char* bytes) {
  Word word = 0;
  std::memcpy(&word, bytes, sizeof word);
  return word;
}

inline constexpr std::size_t kBlock = 16;  // So many bytes fit a vector register.

// Always true for a short text.
inline bool may_have_control(std::string_view text) {
  if (text.size() < kBlock) return true;
  char flags[kBlock] = {};
  const auto look_at = [&](const char* bytes) {
    for (std::size_t i = 0; i < kBlock; ++i)
      flags[i] = static_cast<char>(flags[i] | (static_cast<unsigned char>(bytes[i]) < ' ' ? 1 : 0));
  };
  const auto* last = text.data() + text.size() - kBlock;
  for (const auto* bytes = text.data(); bytes < last; bytes += kBlock) look_at(bytes);
  look_at(last);
  return (word_at<std::uint64_t>(flags) | word_at<std::uint64_t>(flags + kBlock / 2)) != 0;
}

// Calls `visit` with the offset of each byte that `matters`. Few do, so it asks about sixteen at a
// time, in a loop that compilers turn into a few vector instructions if `matters` has no branch.
template <class Matters, class Visit>
void visit_bytes_that(std::string_view text, Matters matters, Visit visit) {
  const auto* bytes = text.data();
  const auto size = text.size();
  if (size < kBlock) {
    for (std::size_t at = 0; at < size; ++at) {
      if (matters(static_cast<unsigned char>(bytes[at]))) visit(at);
    }
    return;
  }
  for (std::size_t done = 0; done < size; done += kBlock) {
    const auto start = std::min(done, size - kBlock);  // The last block overlaps the one before.
    char flags[kBlock];
    for (std::size_t i = 0; i < kBlock; ++i)
      flags[i] = matters(static_cast<unsigned char>(bytes[start + i])) ? 1 : 0;
    const auto first = word_at<std::uint64_t>(flags);
    const auto second = word_at<std::uint64_t>(flags + kBlock / 2);
    if ((first | second) == 0) continue;
    const auto visit_half = [&](std::uint64_t word, std::size_t offset) {
      static_assert(std::endian::native == std::endian::little);
      for (; word != 0; word &= word - 1) {
        const auto at = offset + static_cast<std::size_t>(std::countr_zero(word)) / 8;
        if (at >= done) visit(at);
      }
    };
    visit_half(first, start);
    visit_half(second, start + kBlock / 2);
  }
}

}  // namespace stoker::journal::masking
