#pragma once

#include "agent/journal/reader.hpp"
#include "agent/queue/local/records.hpp"

namespace stoker::cli {

std::string job_table(const std::vector<queue::JobRecord>& jobs);
std::string step_table(const std::vector<journal::StepRecord>& steps);
// What is said when runs have ended: their jobs, and then what went wrong.
std::string closing_words(const std::vector<queue::RunRecord>& runs);

}  // namespace stoker::cli
