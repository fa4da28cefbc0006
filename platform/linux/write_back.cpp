#include "platform/write_back.hpp"

#include <fcntl.h>

#include <cerrno>

#include "platform/files.hpp"
#include "platform/last_shutdown.hpp"
#include "platform/linux/descriptor.hpp"

namespace stoker::platform {

std::string boot_id() {
  const auto id = read_file("/proc/sys/kernel/random/boot_id", 64);
  return id ? *id : std::string();
}

std::optional<MomentOfBoot> last_shutdown() {
  return std::nullopt;
}

// Unlike fsync(), this does not empty the disk's own cache for each of many thousand files.
bool finish_write_back(const Path& file) {
  constexpr unsigned kWholly =
      SYNC_FILE_RANGE_WAIT_BEFORE | SYNC_FILE_RANGE_WRITE | SYNC_FILE_RANGE_WAIT_AFTER;
  const Descriptor opened(::open(file.c_str(), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC));
  if (!opened) return errno == EACCES;  // No job can read it either.
  return ::sync_file_range(opened.get(), 0, 0, kWholly) == 0;
}

}  // namespace stoker::platform
