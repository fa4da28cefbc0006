#pragma once

#include <compare>
#include <cstdint>

namespace stoker::platform {

// Names one process for ever: a pid is used again, but not with the same birth.
struct ProcessId {
  std::int64_t pid = 0;
  std::uint64_t birth = 0;

  auto operator<=>(const ProcessId&) const = default;
};

// As in a shell, the exit code of a process that a signal ended is this plus the signal's number.
inline constexpr int kSignalBase = 128;

}  // namespace stoker::platform
