#include "agent/worker/job/hooks.hpp"

#include "agent/worker/step/script_step.hpp"
#include "platform/files.hpp"

namespace stoker::worker {

Task<Result<Conclusion>> HookSteps::run_script_of(Hook hook, ActiveStep& step) {
  const auto& settings = supplies_.settings;
  STOKER_CO_LET(shell, co_await hooks_.find_shell(hook));
  // A step may have removed it, and the hook must run all the same.
  STOKER_CO_TRY(platform::make_directory(step.places.workspace));
  step.log.begin_group(concat("Run '", script_of(hook, settings), "'"));
  step.log.info(concat("shell: ", shell));
  step.log.end_group();

  Environment base;  // The runner's own value of this one wins over the usual one.
  if (const auto* own = supplies_.runners.find("CI")) base.set("CI", *own);
  const HookRunner::Call call{hook, step.view.environment_over(base), state_.added_paths,
                              step.places.workspace};
  const Execution execution = [&](const platform::OutputHandler& on_output) {
    return hooks_.run(call, on_output, step.stop.token());
  };
  const executor::PathMap unchanged;
  const auto exit_code = co_await supplies_.programs.run(step, execution, unchanged);
  if (exit_code) co_return conclusion_of_script(*exit_code);
  if (step.stop.cause() == StopCause::timeout) {
    step.log.explain_stop(concat("The hook has timed out after ",
                                 format_duration(settings.hook_timeout),
                                 ". The runner's setting hook_timeout gives the limit."));
  }
  co_return exit_code.error();
}

Task<Conclusion> HookSteps::run(Hook hook, StepLog& log) {
  log.info(concat("A job ", hook == Hook::job_started ? "started" : "completed",
                  " hook has been configured by the self-hosted runner administrator"));
  const auto step = runner_.make_own(Stage::hook, log);
  step->frame->deadline = deadline_for(supplies_.settings.hook_timeout);
  const StepWork work = std::bind_front(&HookSteps::run_script_of, this, hook);
  co_return co_await runner_.run(*step, work);
}

}  // namespace stoker::worker
