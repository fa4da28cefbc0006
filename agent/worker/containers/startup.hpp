#pragma once

#include "agent/worker/containers/launcher.hpp"

// Starts what a job's `container` and `services` describe, and fills in the `job` context.
namespace stoker::worker::containers {

// Makes it the place where the job's steps run.
Task<Result<>> start_job_container(Launcher& launcher, RunningStep& step, Spec spec);

class Services {
 public:
  explicit Services(Launcher& launcher) : launcher_(launcher) {}

  Task<Result<>> start(RunningStep& step, const Spec& spec);
  // For all that were started. The log of one that fails is printed.
  Task<Result<>> wait_until_ready(RunningStep& step);
  // Those that have not been printed yet.
  Task<> print_logs(StepLog& log);

 private:
  struct Service {
    std::string id;
    std::string image;
    std::string container;
    bool log_is_printed = false;
  };

  Task<> print_log(Service& service, StepLog& log);

  Launcher& launcher_;
  std::vector<Service> services_;
};

}  // namespace stoker::worker::containers
