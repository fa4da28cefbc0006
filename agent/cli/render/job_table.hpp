#pragma once

#include "agent/history/records.hpp"
#include "agent/journal/reader.hpp"
#include "common/time.hpp"

namespace stoker::cli {

// In whole seconds, unless it is less than one.
std::string rounded_time(Duration time);
// A timestamp's day, hour and minute.
std::string short_time(std::string_view timestamp);
std::string short_sha(std::string_view sha);

// For the jobs of one run.
std::string job_table(const std::vector<history::JobRecord>& jobs);
// For jobs of any runs, with what each was for.
std::string history_table(const std::vector<history::JobRecord>& jobs);
// All that is known of what it was for, a line each.
std::string job_heading(const history::JobRecord& job);
std::string step_table(const std::vector<journal::StepRecord>& steps);
// What is said when runs have ended: their jobs, and then what went wrong.
std::string closing_words(const std::vector<history::RunRecord>& runs);

}  // namespace stoker::cli
