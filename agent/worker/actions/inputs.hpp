#pragma once

#include "agent/worker/step/running_step.hpp"
#include "agent/workflow/action.hpp"

namespace stoker::worker {

// The step's `with`, then the defaults of the inputs that it leaves out. `file` holds the defaults.
Result<StringMap> evaluate_inputs(RunningStep& step, const workflow::Action& action,
                                  std::string_view file);

// `base` with all that a JavaScript or Docker action gets.
StringMap action_environment(const RunningStep& step, StringMap base, const StringMap& inputs);

// A post stage has one line for a header.
void print_action_header(RunningStep& step, const StringMap& inputs);

}  // namespace stoker::worker
