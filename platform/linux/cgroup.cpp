#include "platform/linux/cgroup.hpp"

#include "common/text/text.hpp"
#include "platform/files.hpp"

namespace stoker::platform {

Path cgroup_of(std::int64_t pid) {
  constexpr std::size_t kLargestTable = 4096;
  const auto table = read_file(concat("/proc/", pid, "/cgroup"), kLargestTable);
  if (!table) return {};
  for (const auto line : split_lines(*table)) {
    if (!line.starts_with("0::")) continue;
    for (const auto* mount : {"/sys/fs/cgroup", "/sys/fs/cgroup/unified"}) {
      const Path folder = concat(mount, line.substr(3));
      if (is_file(folder / "cgroup.controllers")) return folder;
    }
  }
  return {};
}

}  // namespace stoker::platform
