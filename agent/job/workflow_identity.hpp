#pragma once

#include "agent/job/job.hpp"

namespace stoker {

// The members of the `job` context that say which workflow file defines the job: workflow_ref,
// workflow_sha, workflow_repository and workflow_file_path. None if its server has given them.
Object workflow_identity(const Job& job);

}  // namespace stoker
