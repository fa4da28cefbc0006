#include "agent/worker/job/hooks.hpp"

#include "agent/worker/step/script_step.hpp"
#include "agent/worker/step/step_runner.hpp"
#include "platform/system.hpp"

namespace stoker::worker {
namespace {

// Only on the runner's own PATH: a job must not choose what runs the operator's script.
Result<Shell> shell_for(const Path& script, const RunningJob& job) {
  const auto extension = to_lower(script.extension().string());
  Strings candidates;
  if (extension == ".sh") candidates = {"bash -e {0}", "sh"};
  if (extension == ".ps1") candidates = {"pwsh", "powershell"};
  if (extension == ".js") candidates = {"node {0}"};
  if (candidates.empty())
    return machine_error(concat(script.string(), " is not a .sh, .ps1 or .js file"));
  return first_shell_found(candidates,
                           job.runner_environment.get(platform::system().path_variable));
}

Task<Result<Conclusion>> run_hook_script(RunningStep& step, Path script) {
  if (!platform::is_file(script))
    co_return machine_error(concat("File doesn't exist: ", script.string()));
  STOKER_CO_LET(shell, shell_for(script, step.job));
  // A step may have removed it, and the hook must run all the same.
  const auto& workspace = step.job.places().workspace;
  STOKER_CO_TRY(platform::make_directory(workspace));
  step.log.begin_group(concat("Run '", script.string(), "'"));
  co_return co_await run_in_shell(step, shell, script, workspace);
}

}  // namespace

const std::string& script_of(Hook hook, const WorkerSettings& settings) {
  return hook == Hook::job_started ? settings.hook_job_started : settings.hook_job_completed;
}

std::string_view step_name_of(Hook hook) {
  return hook == Hook::job_started ? "Set up runner" : "Complete runner";
}

Task<Conclusion> run_hook(RunningJob& job, Hook hook, StepLog& log) {
  log.info(concat("A job ", hook == Hook::job_started ? "started" : "completed",
                  " hook has been configured by the self-hosted runner administrator"));
  RunningStep step(job, std::make_shared<Frame>(), {}, Stage::hook, log);
  step.deadline = deadline_for(job.order.settings.hook_timeout);
  const StepWork work = [&](RunningStep& running) {
    return run_hook_script(running, script_of(hook, job.order.settings));
  };
  co_return co_await run_stage(step, work);
}

}  // namespace stoker::worker
