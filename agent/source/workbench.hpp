#pragma once

#include "agent/job/work_order.hpp"
#include "agent/source/cache.hpp"
#include "agent/source/program_runner.hpp"
#include "common/http/client.hpp"

namespace stoker::source {

// What a step lends for bringing code and tools to this machine.
struct Workbench {
  ProgramRunner& runner;
  http::Client& client;
  Cache& cache;
  Abort& abort;  // Triggered when the step must stop.
  const WorkerSettings& settings;
  Path temp;  // The job's.
};

}  // namespace stoker::source
