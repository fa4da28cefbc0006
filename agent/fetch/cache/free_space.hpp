#pragma once

#include "agent/job/work_order.hpp"
#include "platform/path.hpp"

namespace stoker::fetch {

// The lesser of `floor` and 5% of the disk.
std::uint64_t floor_of(std::uint64_t disk_size, std::uint64_t floor);
// `path`, or the nearest above it that is there.
Path nearest_existing(Path path);
// Says so, if the disk that holds `folder` has less free than that, or is short of inodes.
std::string shortage_at(const Path& folder, std::uint64_t floor);
// Whether it is, or a quota is used up, which only writing shows.
bool lacks_room(const Path& folder, std::uint64_t floor);
// The shortage of the first of the jobs' folders that is short.
std::string shortage_for_jobs(const WorkerSettings& settings);

}  // namespace stoker::fetch
