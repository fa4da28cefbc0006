#pragma once

#include "agent/executor/container/launcher.hpp"

namespace stoker::executor::containers {

// The containers that a job's `services` describe.
class Services {
 public:
  explicit Services(Launcher& launcher) : launcher_(launcher) {}

  Task<Result<>> start(const Spec& spec, Log& log, StopToken& stop);
  // For all that were started. Gives `job.services`. The log of one that fails is printed.
  Task<Result<Object>> wait_until_ready(Duration limit, Log& log, StopToken& stop);
  // Those that have not been printed yet.
  Task<> print_logs(Log& log);

 private:
  struct Service {
    std::string id;
    std::string image;
    std::string container;
    bool log_is_printed = false;
  };

  Task<> print_log(Service& service, Log& log);

  Launcher& launcher_;
  std::vector<Service> services_;
};

}  // namespace stoker::executor::containers
