#pragma once

#include <optional>
#include <string>

#include "agent/history/records.hpp"
#include "agent/journal/job_folder.hpp"

namespace stoker::history {

// Says what is missing from the log of a job that has begun, so that nobody takes it for whole.
// Empty if nothing is. Give the job's conclusion once its last worker has ended. It blocks.
std::string loss_in_log(const journal::JobFolder& folder, std::optional<Conclusion> conclusion);
// The same for any job, as its record has it.
std::string loss_in_log(const journal::JobFolder& folder, const JobRecord& job);

// Those words as a line of a log.
std::string warning_line(std::string_view loss);

}  // namespace stoker::history
