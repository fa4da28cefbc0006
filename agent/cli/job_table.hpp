#pragma once

#include "agent/queue/local/records.hpp"

namespace stoker::cli {

// A row for each job, and under it the reason if the job did not succeed.
std::string job_table(const std::vector<queue::JobRecord>& jobs);

}  // namespace stoker::cli
