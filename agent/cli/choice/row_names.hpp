#pragma once

#include "agent/cli/command.hpp"
#include "agent/workflow/submission.hpp"

namespace stoker::cli {

// Refuses a --matrix that no row has, unless rows may come that are not known yet, and warns if no
// --image is of any use.
Result<> check_rows_and_labels(const Arguments& arguments,
                               const std::vector<workflow::Submission>& due,
                               const std::vector<workflow::Submission>& passed_over);

// Of several workflows, those that are then left with no job are dropped.
void choose_rows(const Strings& terms, std::vector<workflow::Submission>& due);

}  // namespace stoker::cli
