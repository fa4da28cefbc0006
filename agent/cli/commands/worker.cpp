#include "agent/worker/worker.hpp"

#include "agent/cli/command.hpp"

namespace stoker::cli {

// Only the daemon starts it.
Command worker_command() {
  return {"worker",
          "",
          "JOB_FOLDER",
          {{"--cleanup", "", "End what a dead worker has left"},
           {"--evict", "", "Make room on the disk"}},
          [](const Arguments& arguments) -> Result<int> {
            auto duty = arguments.has("--cleanup") ? worker::Duty::clean_up : worker::Duty::run_job;
            if (arguments.has("--evict")) duty = worker::Duty::evict;
            STOKER_TRY(worker::run_worker(arguments.operands.front(), duty));
            return kExitSuccess;
          }};
}

}  // namespace stoker::cli
