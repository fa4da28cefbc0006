#include "agent/worker/job/housekeeping.hpp"

#include "agent/fetch/cache/free_space.hpp"
#include "agent/fetch/cache/tool_cache.hpp"
#include "agent/fetch/folders.hpp"

namespace stoker::worker {

Task<> tidy_up_after(RunningJob& job, StepLog& log) {
  const auto& settings = job.order.settings;
  if (settings.cleans_workspace && !job.places().workspace.empty()) {
    if (const auto emptied = fetch::empty_directory(job.places().workspace); !emptied)
      log.warning(emptied.error().during("The workspace was not cleaned").one_line());
  }
  const StopToken never;
  const auto evicted = co_await job.cache.close(never);
  const auto evicted_tools = co_await job.tool_cache.close(job.state.added_paths, never);
  for (const auto& note : evicted) log.info(note);
  for (const auto& note : evicted_tools) log.info(note);
}

Strings make_room(const WorkOrder& order) {
  const auto& settings = order.settings;
  const auto is_short = [&](const Path& folder) {
    return !fetch::shortage_at(folder, settings.free_space_floor).empty();
  };
  Strings notes;
  for (const auto& workspace : executor::idle_workspaces(order)) {
    if (!is_short(workspace)) continue;
    const auto removed = platform::remove_tree(workspace);
    notes.push_back(removed ? concat("Evicted the workspace ", workspace.string())
                            : removed.error().one_line());
  }
  const fetch::Cache cache(settings.cache_directory, 0);
  for (auto& note : cache.trim([&](std::uint64_t) { return is_short(settings.cache_directory); },
                               "to make room", StopToken()))
    notes.push_back(std::move(note));
  return notes;
}

}  // namespace stoker::worker
