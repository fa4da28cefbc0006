#pragma once

#include <cstdint>
#include <optional>

#include "common/result.hpp"
#include "platform/path.hpp"

// For comparing, copying and measuring whole trees. Nothing here follows a link.
namespace stoker::platform {

struct FileFacts {
  enum class Kind : std::uint8_t { file, folder, link, other };

  Kind kind = Kind::other;
  std::uint64_t size = 0;
  std::int64_t modified = 0;      // Nanoseconds since 1970.
  std::uint32_t permissions = 0;  // In the system's own terms.

  bool operator==(const FileFacts&) const = default;
};

// Nothing if there is no such entry.
std::optional<FileFacts> facts_of(const Path& path);
// Gives a file or folder the time and the permissions of `facts`.
Result<> apply_facts(const Path& path, const FileFacts& facts);
Result<Path> target_of(const Path& link);

}  // namespace stoker::platform
