#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

namespace stoker::diagnosis {

// The lines of a run that passed, as hashes. Times, addresses and the like may differ.
class UsualLines {
 public:
  static constexpr std::uint64_t kMostBytes = std::uint64_t{32} * 1024 * 1024;
  static constexpr std::size_t kMostLines = std::size_t{512} * 1024;

  // A line without timestamp or colour.
  void add(std::string_view line);
  [[nodiscard]] bool is_full() const { return lines_ >= kMostLines || bytes_ >= kMostBytes; }
  bool has(std::string_view line);

 private:
  std::vector<std::uint64_t> hashes_;
  std::optional<std::size_t> heading_;  // Where a group starts that may be a step's heading.
  bool is_sorted_ = true;
  std::size_t lines_ = 0;
  std::uint64_t bytes_ = 0;
};

}  // namespace stoker::diagnosis
