#pragma once

#include "agent/worker/step/shell.hpp"
#include "agent/worker/step/step_programs.hpp"

namespace stoker::worker {

// The work of a `run:` step.
Task<Result<Conclusion>> run_script(ActiveStep& step, StepPrograms& programs,
                                    const JobState& state);

// What a script's exit code means.
Result<Conclusion> conclusion_of_script(int exit_code);

}  // namespace stoker::worker
