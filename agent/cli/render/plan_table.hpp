#pragma once

#include "agent/workflow/submission.hpp"
#include "common/result.hpp"

namespace stoker::cli {

// The workflow's name, its file and its event.
std::string title_of(const workflow::Submission& submission);

// What `run --list` prints: the jobs, stage by stage, as they would run if all succeeded.
Result<std::string> plan_table(const workflow::Submission& submission);

}  // namespace stoker::cli
