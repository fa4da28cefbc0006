#pragma once

#include "agent/queue/github/job_message.hpp"
#include "agent/queue/github/reporting/job_progress.hpp"

namespace stoker::queue::github {

// The body of completejob, which is also the only way for annotations to reach GitHub. `warnings`
// are about the job as a whole.
Value completion_of(const JobAddress& address, const JobResult& result,
                    const std::map<int, journal::StepState>& steps, const Strings& warnings);

}  // namespace stoker::queue::github
