#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "common/result.hpp"

namespace stoker {

// Reads a zip archive, zip64 included, whose files are stored or deflated. Only the list of its
// entries is held in memory.
class ZipReader {
 public:
  // Gives fewer bytes only at the archive's end.
  using Source = std::function<Result<std::string>(std::uint64_t offset, std::size_t count)>;
  using Sink = std::function<Result<>(std::string_view)>;

  struct Entry {
    std::string name;  // Unchecked. A folder's ends in "/".
    bool is_executable = false;
    std::uint64_t size = 0;
    std::uint64_t packed_size = 0;
    std::uint64_t offset = 0;
    std::uint64_t method = 0;
    std::uint64_t checksum = 0;
  };

  static Result<ZipReader> open(Source source, std::uint64_t size);

  [[nodiscard]] const std::vector<Entry>& entries() const { return entries_; }
  // Never gives more than the entry's size. A wrong checksum is an error after the last piece.
  [[nodiscard]] Result<> read(const Entry& entry, const Sink& sink) const;

 private:
  Source source_;
  std::vector<Entry> entries_;
};

}  // namespace stoker
