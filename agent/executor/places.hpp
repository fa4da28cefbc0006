#pragma once

#include "agent/job/work_order.hpp"
#include "platform/path.hpp"

namespace stoker::executor {

// A job's folders. Only `temp` is its own; the others are kept for later jobs.
struct Places {
  Path workspace;
  Path temp;
  Path tool_cache;
  Path actions;  // Those of other repositories, as OWNER/REPO/REF.
  // Where a job's containers are recorded, for whoever has to remove them. It outlasts the job, and
  // the engine's client must be able to read it.
  Path records;
  // A folder that can shut other accounts out of `temp`. Empty if none could reach that anyway.
  Path above_temp;

  [[nodiscard]] Path event_file() const { return temp / "_github_workflow" / "event.json"; }
  [[nodiscard]] Path command_files() const { return temp / "_runner_file_commands"; }
};

// The first repository to use a name gets <work>/<name>/<name>, as under the official runner. A
// namesake of another owner gets a folder of its own, and so does each further slot.
Result<Places> prepare_places(const WorkOrder& order);

Path usual_records_folder(const WorkerSettings& settings);

// Those of slots that are not busy, the one that was changed longest ago first.
std::vector<Path> idle_workspaces(const WorkOrder& order);

// For a workspace that cannot be emptied. From now on prepare_places() tries to remove it, and
// takes a spare one for as long as that fails.
Result<> give_up_on(const Path& workspace);

}  // namespace stoker::executor
