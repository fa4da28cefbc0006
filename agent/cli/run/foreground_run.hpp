#pragma once

#include <functional>

#include "agent/cli/options/submission.hpp"

namespace stoker::cli {

using ChooseWorkflows = std::function<Result<Submissions>()>;

// Runs what `choose` gives, with the logs on the terminal, and returns the exit code. It is a
// function so that the run can get ready meanwhile.
Result<int> run_in_foreground(const Arguments& arguments, EventLoop& loop,
                              settings::Settings settings, const ChooseWorkflows& choose);

}  // namespace stoker::cli
