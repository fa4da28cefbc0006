#include "agent/fetch/cache/free_space.hpp"

#include <algorithm>

#include "common/text/size.hpp"
#include "platform/health.hpp"

namespace stoker::fetch {

std::uint64_t floor_of(std::uint64_t disk_size, std::uint64_t floor) {
  constexpr std::uint64_t kParts = 20;
  return std::min(floor, disk_size / kParts);
}

std::string shortage_at(const Path& folder, std::uint64_t floor) {
  const auto space = platform::disk_space(folder);
  if (!space || space->free >= floor_of(space->total, floor)) return {};
  return concat(
      "The disk that holds ", folder.string(),
      space->free == 0 ? " is full." : concat(" has only ", format_size(space->free), " free."));
}

std::string shortage_for_jobs(const WorkerSettings& settings) {
  auto shortage = shortage_at(settings.work_directory, settings.free_space_floor);
  return shortage.empty() ? shortage_at(settings.cache_directory, settings.free_space_floor)
                          : shortage;
}

}  // namespace stoker::fetch
