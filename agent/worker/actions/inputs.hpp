#pragma once

#include "agent/worker/step/active_step.hpp"
#include "agent/workflow/action.hpp"

namespace stoker::worker {

// The step's `with`, then the defaults of the inputs that it leaves out. `file` holds the defaults.
Task<Result<StringMap>> evaluate_inputs(ActiveStep& step, const workflow::Action& action,
                                        std::string_view file);

// `base` with all that a JavaScript or Docker action gets.
Environment action_environment(ActiveStep& step, Environment base, const StringMap& inputs,
                               const StringMap& action_variables);

// A post stage has one line for a header.
void print_action_header(ActiveStep& step, const StringMap& inputs);

}  // namespace stoker::worker
