#pragma once

#include "agent/worker/containers/job_resources.hpp"
#include "agent/worker/containers/spec.hpp"

namespace stoker::worker::containers {

class Launcher;
class Services;

// One job's containers, from its `container` and `services` to the last file that they leave. The
// engine is not touched until one is needed.
class JobContainers {
 public:
  explicit JobContainers(RunningJob& job);
  ~JobContainers();

  // Evaluates and checks the two keys.
  Result<> plan();
  [[nodiscard]] bool are_planned() const { return plan_.job || !plan_.services.empty(); }
  // The step "Initialize containers". Later steps run in the job's container, if it has one.
  Task<Result<Conclusion>> start(RunningStep& step);

  // For a Docker action.
  Task<Result<Launcher*>> launcher(RunningStep& step);
  // Before stoker itself works in the workspace.
  Task<> reclaim_workspace(StepLog& log);

  // Whether this worker, or a dead one before it, has made anything.
  [[nodiscard]] bool exist() const { return resources_.is_recorded(); }
  // Ends a dead worker's containers. stop() is still due.
  Task<> halt(StepLog& log);
  // The step "Stop containers". Trouble only warns.
  Task<> stop(StepLog& log);

 private:
  Task<Result<>> open(StepLog& log);
  Task<> remove_abandoned(StepLog& log);
  Task<Result<Engine>> engine();

  RunningJob& job_;
  JobResources resources_;
  Plan plan_;
  std::unique_ptr<Launcher> launcher_;
  bool is_opening_ = false;
  std::unique_ptr<Services> services_;
};

}  // namespace stoker::worker::containers
