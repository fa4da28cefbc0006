#pragma once

#include "agent/workflow/progress.hpp"

namespace stoker::workflow {

// As runner.arch names it, if a label of `runs-on` says one outright. Else empty.
std::string processor_named_by(const Strings& labels);

// For a job that is not for this machine's processor, or that would deploy. Else empty.
std::string reason_to_skip(const PlannedJob& job, const Submission& submission);

}  // namespace stoker::workflow
