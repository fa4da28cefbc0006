#pragma once

#include "agent/history/records.hpp"
#include "platform/path.hpp"

namespace stoker::cli {

// What the jobs' steps wrote to GITHUB_STEP_SUMMARY, as Markdown under a heading for each job.
std::string summaries_of(const std::vector<history::JobRecord>& jobs, const Path& journals);

}  // namespace stoker::cli
