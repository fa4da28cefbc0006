#include "platform/health.hpp"

#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/timex.h>
#include <unistd.h>

#include "common/text/text.hpp"
#include "platform/files.hpp"
#include "platform/linux/cgroup.hpp"
#include "platform/linux/descriptor.hpp"

namespace stoker::platform {
namespace {

constexpr std::size_t kLargestTable = std::size_t{64} * 1024;

}  // namespace

Result<DiskSpace> disk_space(const Path& path) {
  if (!is_folder(path) && path.has_relative_path()) return disk_space(path.parent_path());
  struct statvfs disk{};
  if (::statvfs(path.c_str(), &disk) != 0)
    return file_error("measure the disk of", path, last_error());
  return DiskSpace{std::uint64_t{disk.f_bavail} * disk.f_frsize,
                   std::uint64_t{disk.f_blocks} * disk.f_frsize};
}

std::int64_t count_memory_kills() {
  const auto cgroup = cgroup_of(::getpid());
  const bool keeps_count = !cgroup.empty() && is_file(cgroup / "memory.events");
  const auto table =
      read_file(keeps_count ? cgroup / "memory.events" : "/proc/vmstat", kLargestTable);
  if (!table) return 0;
  for (const auto line : split_lines(*table)) {
    const auto entry = split_once(line, " ");
    if (entry && entry->before == "oom_kill") return parse_integer(entry->after).value_or(0);
  }
  return 0;
}

Result<std::string> check_clock_is_kept() {
  // The kernel lets its estimate of the error grow to this when nothing corrects the clock.
  constexpr long kUnsynchronisedError = 16'000'000;
  timex clock{};
  if (::adjtimex(&clock) >= 0 && clock.maxerror < kUnsynchronisedError)
    return std::string("it is synchronised");
  return machine_error("nothing keeps the clock right",
                       "Run \"timedatectl set-ntp true\", or install chrony.");
}

Result<std::string> check_containment(std::int64_t pid) {
  const auto cgroup = cgroup_of(pid);
  if (cgroup.empty()) {
    return machine_error("there is no cgroup v2", "Boot with systemd.unified_cgroup_hierarchy=1.");
  }
  struct stat process{};
  struct stat members{};
  struct statvfs mount{};
  if (::stat(concat("/proc/", pid).c_str(), &process) == 0 &&
      ::stat((cgroup / "cgroup.procs").c_str(), &members) == 0 &&
      members.st_uid == process.st_uid && ::statvfs(cgroup.c_str(), &mount) == 0 &&
      (mount.f_flag & ST_RDONLY) == 0) {
    return concat(cgroup.string(), " is delegated");
  }
  return machine_error(concat(cgroup.string(), " is not delegated, so jobs cannot make cgroups"),
                       "Run stoker through \"stoker service install\", which delegates one.");
}

}  // namespace stoker::platform
