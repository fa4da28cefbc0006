#pragma once

#include "agent/executor/log.hpp"
#include "agent/fetch/cache/cache.hpp"
#include "agent/fetch/cache/tool_cache.hpp"
#include "agent/job/work_order.hpp"

namespace stoker::worker {

// Both are for when the job's processes are gone. The second keeps the caches within their sizes.
Task<> clean_workspace(const Path& workspace, executor::Log& log);
Task<> close_caches(fetch::Cache& cache, fetch::ToolCache& tools, const Strings& added_paths,
                    executor::Log& log);

// Removes idle workspaces and then cache entries, until the disk has room. Gives a line about each.
Strings make_room(const WorkOrder& order);

}  // namespace stoker::worker
