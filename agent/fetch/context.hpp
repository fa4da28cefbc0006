#pragma once

#include "agent/fetch/cache/cache.hpp"
#include "agent/fetch/program_runner.hpp"
#include "agent/job/work_order.hpp"
#include "common/http/client.hpp"

namespace stoker::fetch {

class Supplier;

// What a step lends for bringing code and tools to this machine.
struct Context {
  ProgramRunner& runner;
  http::Client& client;  // For the supplier alone.
  Supplier& supplier;
  Cache& cache;     // In a fresh machine, the repository's own.
  StopToken& stop;  // Triggered when the step must stop.
  const WorkerSettings& settings;
  Path temp;  // The job's.
};

}  // namespace stoker::fetch
