#pragma once

#include "agent/history/records.hpp"
#include "agent/journal/reader.hpp"

namespace stoker::cli {

std::string job_table(const std::vector<history::JobRecord>& jobs);
std::string step_table(const std::vector<journal::StepRecord>& steps);
// What is said when runs have ended: their jobs, and then what went wrong.
std::string closing_words(const std::vector<history::RunRecord>& runs);

}  // namespace stoker::cli
