#include "agent/fetch/cache/free_space.hpp"

#include <algorithm>

#include "common/text/size.hpp"
#include "platform/disk_room.hpp"
#include "platform/files.hpp"
#include "platform/health.hpp"

namespace stoker::fetch {
namespace {

// One inode for each 64 KiB of the floor, and at least what setting up a job takes.
std::uint64_t inode_floor_of(std::uint64_t total, std::uint64_t floor) {
  constexpr std::uint64_t kBytesAnInode = std::uint64_t{64} * 1024;
  constexpr std::uint64_t kForOneJob = 128;
  return std::max(floor_of(total, floor / kBytesAnInode), std::min(kForOneJob, total / 4));
}

}  // namespace

std::uint64_t floor_of(std::uint64_t disk_size, std::uint64_t floor) {
  constexpr std::uint64_t kParts = 20;
  return std::min(floor, disk_size / kParts);
}

Path nearest_existing(Path path) {
  while (path.has_relative_path() && !platform::path_exists(path) && !platform::is_link(path))
    path = path.parent_path();
  return path;
}

std::string shortage_at(const Path& folder, std::uint64_t floor) {
  const auto existing = nearest_existing(folder);
  const auto space = platform::disk_space(existing);
  const auto inodes = platform::inodes_at(existing);
  std::string lack;
  if (space && space->free < floor_of(space->total, floor)) {
    lack = space->free == 0 ? "is full" : concat("has only ", format_size(space->free), " free");
  } else if (inodes.free < inode_floor_of(inodes.total, floor)) {
    lack =
        inodes.free == 0 ? "has no inodes left" : concat("has only ", inodes.free, " inodes free");
  }
  return lack.empty() ? lack : concat("The disk that holds ", folder.string(), " ", lack, ".");
}

bool lacks_room(const Path& folder, std::uint64_t floor) {
  return !shortage_at(folder, floor).empty() ||
         platform::is_lack_of_room(platform::try_to_write_in(nearest_existing(folder)));
}

std::string shortage_for_jobs(const WorkerSettings& settings) {
  auto shortage = shortage_at(settings.work_directory, settings.free_space_floor);
  return shortage.empty() ? shortage_at(settings.cache_directory, settings.free_space_floor)
                          : shortage;
}

}  // namespace stoker::fetch
