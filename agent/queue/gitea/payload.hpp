#pragma once

#include "agent/expression/value.hpp"
#include "common/result.hpp"

namespace stoker::queue::gitea {

// A task's payload is workflow YAML with one job, which the server has half evaluated.
struct Payload {
  // The same as a workflow that the planner can run. It has a stand-in for
  // each job that the task needs.
  std::string workflow;
  std::string job_id;      // As the server has it.
  std::string planned_id;  // As `workflow` has it.
  std::size_t step_count = 0;
  StringMap inputs;
};

// Forgejo's tasks differ from Gitea's in a few points.
bool is_from_forgejo(const Value& task);

Result<Payload> read_payload(const Value& task);

}  // namespace stoker::queue::gitea
