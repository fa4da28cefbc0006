#pragma once

#include "agent/expression/value.hpp"
#include "common/result.hpp"

namespace stoker::queue::gitea {

// A task's payload is workflow YAML with one job, which the server has half evaluated.
struct Payload {
  // The same as a workflow that GitHub would accept, and the planner can run. It has a stand-in for
  // each job that the task needs.
  std::string workflow;
  std::string job_id;
  std::size_t step_count = 0;
  StringMap inputs;
};

Result<Payload> read_payload(const Value& task);

}  // namespace stoker::queue::gitea
