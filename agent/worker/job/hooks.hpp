#pragma once

#include "agent/worker/step/running_step.hpp"

namespace stoker::worker {

enum class Hook : std::uint8_t { job_started, job_completed };

// Empty if the operator has set none.
const std::string& script_of(Hook hook, const WorkerSettings& settings);
std::string_view step_name_of(Hook hook);

Task<Conclusion> run_hook(RunningJob& job, Hook hook, StepLog& log);

}  // namespace stoker::worker
