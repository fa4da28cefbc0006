#include "agent/worker/job/hook_runner.hpp"

#include "agent/worker/step/shell.hpp"
#include "platform/files.hpp"

namespace stoker::worker {
namespace {

class DirectHookRunner final : public HookRunner {
 public:
  DirectHookRunner(EventLoop& loop, const WorkerSettings& settings, Environment runners)
      : loop_(loop), settings_(settings), runners_(std::move(runners)) {}

  Task<Result<std::string>> find_shell(Hook hook) override {
    STOKER_CO_LET(shell, shell_for(script_of(hook, settings_)));
    co_return shell.display();
  }

  Task<Result<executor::Exit>> run(const Call& call, const platform::OutputHandler& on_output,
                                   StopToken& stop) override {
    const auto& script = script_of(call.hook, settings_);
    STOKER_CO_LET(shell, shell_for(script));
    auto environment = runners_;
    environment.set_all(call.variables);
    // Where nothing of a job may run on this machine, it must not choose a hook's programs.
    if (!settings_.containers.is_required) environment.prepend_to_path(call.added_paths);
    STOKER_CO_LET(command, command_for(shell, script, call.directory, std::move(environment)));
    co_return co_await executor::run_process(loop_, command, on_output, stop,
                                             settings_.cancel_grace);
  }

 private:
  // Only on the runner's own PATH: a job must not choose what runs the operator's script.
  [[nodiscard]] Result<Shell> shell_for(const Path& script) const {
    if (!platform::is_file(script))
      return machine_error(concat("File doesn't exist: ", script.string()));
    const auto extension = to_lower(script.extension().string());
    Strings candidates;
    if (extension == ".sh") candidates = {"bash -e {0}", "sh"};
    if (extension == ".ps1") candidates = {"pwsh", "powershell"};
    if (extension == ".js") candidates = {"node {0}"};
    if (candidates.empty())
      return machine_error(concat(script.string(), " is not a .sh, .ps1 or .js file"));
    return first_shell_found(candidates, runners_.search_path());
  }

  EventLoop& loop_;
  const WorkerSettings& settings_;
  Environment runners_;
};

}  // namespace

const std::string& script_of(Hook hook, const WorkerSettings& settings) {
  return hook == Hook::job_started ? settings.hook_job_started : settings.hook_job_completed;
}

std::unique_ptr<HookRunner> make_hook_runner(EventLoop& loop, const WorkerSettings& settings,
                                             Environment runners) {
  return std::make_unique<DirectHookRunner>(loop, settings, std::move(runners));
}

}  // namespace stoker::worker
