#pragma once

#include "agent/queue/local/records.hpp"

namespace stoker::cli {

// A row for each job, and under it the reason if the job did not succeed.
std::string job_table(const std::vector<queue::JobRecord>& jobs);

// Names come from workflows, and must not be able to steer a terminal.
std::string printable(std::string_view text);

}  // namespace stoker::cli
