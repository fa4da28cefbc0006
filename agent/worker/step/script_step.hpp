#pragma once

#include "agent/worker/step/running_step.hpp"
#include "agent/worker/step/shell.hpp"

namespace stoker::worker {

// The work of a `run:` step.
Task<Result<Conclusion>> run_script(RunningStep& step);

// Past any white space at its start.
std::string first_line_of(std::string_view text);

// For a step that names none, in the order in which they are tried.
Strings default_shells();

// Each candidate is written like a step's `shell`. The result's program is a whole path.
Result<Shell> first_shell_found(const Strings& candidates, std::string_view search_path);

// Completes the header that the caller has begun, then runs the file.
Task<Result<Conclusion>> run_in_shell(RunningStep& step, const Shell& shell, const Path& script,
                                      const Path& directory);

}  // namespace stoker::worker
