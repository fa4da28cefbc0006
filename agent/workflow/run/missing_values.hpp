#pragma once

#include <set>

#include "agent/workflow/submission.hpp"

namespace stoker::workflow {

// The names, in capitals, of what expressions read and the submission does not give.
struct MissingValues {
  std::set<std::string> secrets;
  std::set<std::string> variables;
};

// In the jobs that may run on `runner_os`, and in what decides whether they do. None if the
// submission cannot be planned.
MissingValues missing_values_of(const Submission& submission, std::string_view runner_os);

}  // namespace stoker::workflow
