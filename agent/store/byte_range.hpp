#pragma once

#include <cstdint>
#include <string_view>

namespace stoker::store {

// What of some content a request is to get.
struct ByteRange {
  enum class Kind : std::uint8_t { whole, part, refused };

  Kind kind = Kind::whole;
  std::uint64_t offset = 0;
  std::uint64_t length = 0;

  static ByteRange all_of(std::uint64_t size) { return {Kind::whole, 0, size}; }
  // For the value of a Range header. As HTTP allows, several ranges or another unit get the whole.
  static ByteRange parse(std::string_view header, std::uint64_t size);
};

}  // namespace stoker::store
