#include "agent/worker/housekeeping.hpp"

#include "agent/source/folders.hpp"
#include "agent/source/tool_cache.hpp"

namespace stoker::worker {

void tidy_up_after(RunningJob& job, StepLog& log) {
  const auto& settings = job.order.settings;
  if (settings.cleans_workspace && !job.places().workspace.empty()) {
    if (const auto emptied = source::empty_directory(job.places().workspace); !emptied)
      log.warning(emptied.error().during("The workspace was not cleaned").one_line());
  }
  for (const auto& note : job.cache.close()) log.info(note);
  for (const auto& note : job.tool_cache.close(job.state.added_paths)) log.info(note);
}

}  // namespace stoker::worker
