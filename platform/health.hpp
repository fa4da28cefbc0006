#pragma once

#include <cstdint>
#include <string>

#include "common/result.hpp"
#include "platform/path.hpp"

// How the machine is doing. An error says what is amiss and how to mend it.
namespace stoker::platform {

struct DiskSpace {
  std::uint64_t free = 0;
  std::uint64_t total = 0;
};
// Of the nearest folder at or above `path` that exists.
Result<DiskSpace> disk_space(const Path& path);

// How many processes have been killed for want of memory: in our cgroup if it keeps count, and else
// on the machine. Windows kills none.
std::int64_t count_memory_kills();

// Each describes what it found.
Result<std::string> check_clock_is_kept();
// A delegated cgroup on Linux, and nested Job Objects on Windows.
Result<std::string> check_containment(std::int64_t pid);

}  // namespace stoker::platform
