#pragma once

#include "agent/executor/environment.hpp"
#include "agent/executor/process.hpp"
#include "agent/job/work_order.hpp"

namespace stoker::worker {

enum class Hook : std::uint8_t { job_started, job_completed };

// Empty if the operator has set none.
const std::string& script_of(Hook hook, const WorkerSettings& settings);

// Runs the operator's scripts. Its caller names only the hook, and so chooses neither the script
// nor its shell.
class HookRunner {
 public:
  struct Call {
    Hook hook = Hook::job_started;
    Environment variables;  // On top of the runner's.
    Strings added_paths;    // Those that steps have put on PATH.
    Path directory;
  };

  virtual ~HookRunner() = default;

  // As the log shows it. An error if the script cannot be run.
  virtual Task<Result<std::string>> find_shell(Hook hook) = 0;
  virtual Task<Result<executor::Exit>> run(const Call& call,
                                           const platform::OutputHandler& on_output,
                                           StopToken& stop) = 0;
};

// One that starts them from this process. `settings` must outlive it.
std::unique_ptr<HookRunner> make_hook_runner(EventLoop& loop, const WorkerSettings& settings,
                                             Environment runners);

}  // namespace stoker::worker
