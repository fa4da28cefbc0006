#pragma once

#include <string>
#include <vector>

#include "agent/expression/value.hpp"
#include "agent/workflow/dialect.hpp"

namespace stoker::workflow {

struct WorkflowFile {
  std::string reference;  // "./path", or "owner/repository/path@ref".
  std::string commit;     // Of a file from another repository.
  std::string text;
  Dialect dialect = Dialect::github;
};

// A request to run a workflow, complete in itself: planning it reads no file and asks no server.
struct Submission {
  std::vector<WorkflowFile> files;  // The workflow, then all that it calls.
  Value github;                     // The context, as far as it is the same for every job.
  StringMap inputs;
  StringMap variables;
  StringMap secrets;
  std::string only_job;  // If set, only this job runs, and those it needs.
  StringMap only_matrix;
  std::string working_tree;
  Strings private_paths;  // The files that the secrets came from.
  bool holds_on_failure = false;
};

}  // namespace stoker::workflow
