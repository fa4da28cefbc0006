#include "agent/worker/job/blame.hpp"

#include <algorithm>

#include "agent/executor/fresh/origin.hpp"
#include "agent/executor/places.hpp"
#include "common/text/text.hpp"

namespace stoker::worker {

// The repository's earlier jobs could write to its workspace, to the folders that last for it and
// to the records of containers, and may have left anything there.
bool is_machines_fault(const Error& error, const WorkOrder& order) {
  const auto name = Path(order.job.contexts["github"]["repository"].to_string()).filename();
  const std::vector<Path> open_to_jobs{executor::root_of_slot(order) / name,
                                       Path(order.settings.work_directory) / name, "warm-",
                                       executor::usual_records_folder(order.settings)};
  return error.fault == Fault::machine && std::ranges::none_of(open_to_jobs, [&](const Path& path) {
           return contains(error.message, path.string());
         });
}

bool start_hook_speaks_of_machine(const Job& job) {
  return executor::fresh::origin_of(job.contexts["github"]) == executor::fresh::Origin::repository;
}

}  // namespace stoker::worker
