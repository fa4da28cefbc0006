#pragma once

#include <memory>
#include <string>
#include <vector>

#include "agent/expression/value.hpp"
#include "agent/job/job.hpp"
#include "agent/workflow/choice.hpp"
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
  std::vector<WorkflowFile> files;  // The workflow, then all that the chosen jobs call.
  Value github;                     // The context, as far as it is the same for every job.
  StringMap inputs;
  StringMap variables;
  StringMap secrets;
  Choice choice;
  Overrides overrides;
  StringMap images;  // By a label of `runs-on`, for jobs that name no container.
  std::string working_tree;
  Strings private_paths;  // The files that the secrets came from.
  ProjectSnapshot snapshot;
  std::shared_ptr<const void> snapshot_lock;  // It is not stored: a daemon claims the folder.
  std::string processor;                      // If set, jobs for another are skipped.
  bool skips_deployments = false;             // Jobs with an `environment`, unless they are named.
  bool holds_on_failure = false;
};

}  // namespace stoker::workflow
