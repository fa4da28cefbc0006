#pragma once

#include "agent/job/work_order.hpp"
#include "platform/path.hpp"

namespace stoker::fetch {

// The lesser of `floor` and 5% of the disk.
std::uint64_t floor_of(std::uint64_t disk_size, std::uint64_t floor);
// Says so, if the disk that holds `folder` has less free than that.
std::string shortage_at(const Path& folder, std::uint64_t floor);
// The same for the first of the jobs' folders that is short.
std::string shortage_for_jobs(const WorkerSettings& settings);

}  // namespace stoker::fetch
