#include "agent/worker/step/script_step.hpp"

#include "agent/worker/step/step_process.hpp"
#include "platform/programs.hpp"
#include "platform/system.hpp"

namespace stoker::worker {
namespace {

struct Script {
  std::string text;
  std::string shell;
  std::string directory;
};

Result<Script> evaluate_script(const RunningStep& step) {
  const auto scope = step.scope();
  STOKER_LET(text, step.step.script.evaluate_string(scope));
  STOKER_LET(shell, step.step.shell.evaluate_string(scope));
  STOKER_LET(directory, step.step.working_directory.evaluate_string(scope));
  if (!step.frame->is_composite()) {
    if (shell.empty()) shell = step.job.state.default_shell;
    if (!step.step.working_directory) directory = step.job.state.default_directory;
  }
  return Script{std::move(text), std::move(shell), std::move(directory)};
}

Result<platform::Command> command_for(const Shell& shell, const Path& script) {
  if (shell.is_cmd() && platform::system().is_windows()) {
    STOKER_LET(line, shell.line_for(script.string()));
    return platform::Command{.program = shell.program, .verbatim_arguments = std::move(line)};
  }
  STOKER_LET(arguments, shell.arguments_for(script.string()));
  return platform::Command{shell.program, std::move(arguments)};
}

// They are inherited if stoker was started from pwsh, and would hide version 5's own cmdlets.
void drop_modules_of_powershell_7(StringMap& environment) {
  const auto before = environment.get("PSModulePath");
  auto folders = split(before, ';');
  const auto is_of_7 = [](std::string_view folder) {
    return contains(to_lower(folder), "\\powershell\\");
  };
  if (std::erase_if(folders, is_of_7) > 0) environment.set("PSModulePath", join(folders, ";"));
}

void print_script(StepLog& log, std::string_view text) {
  log.begin_group(concat("Run ", first_line_of(text)));
  text = text.substr(0, text.find_last_not_of("\r\n") + 1);
  for (const auto line : split_lines(text)) log.info(concat("\x1b[36;1m", line, "\x1b[0m"));
}

}  // namespace

Strings default_shells() {
  if (platform::system().is_windows()) return {"pwsh", "powershell"};
  return {"bash -e {0}", "sh"};
}

std::string first_line_of(std::string_view text) {
  text = trim_start(text);
  return std::string(take_line(text));
}

Result<Shell> first_shell_found(const Strings& candidates, std::string_view search_path) {
  Strings missing;
  for (const auto& candidate : candidates) {
    auto shell = parse_shell(candidate);
    if (const auto program = platform::find_program(shell.program, search_path)) {
      shell.program = program->string();
      STOKER_TRY(shell.check());
      return shell;
    }
    missing.push_back(shell.program);
  }
  return machine_error(concat(join(missing, ", "), ": command not found"));
}

Task<Result<Conclusion>> run_in_shell(RunningStep& step, const Shell& shell, const Path& script,
                                      const Path& directory) {
  step.log.info(concat("shell: ", shell.program, " ", shell.argument_template));
  step.log.list("env", step.declared_environment());
  step.log.end_group();

  STOKER_CO_LET(command, command_for(shell, step.paths.inside(script.string())));
  command.directory = directory;
  command.environment = step.process_environment();
  if (shell.is_windows_powershell()) drop_modules_of_powershell_7(command.environment);
  STOKER_CO_LET(exit_code, co_await run_logged(step, command));
  if (exit_code == 0) co_return Conclusion::success;
  co_return input_error(concat("Process completed with exit code ", exit_code, "."));
}

Task<Result<Conclusion>> run_script(RunningStep& step) {
  const auto script = evaluate_script(step);
  if (!script) co_return step.invalid(script.error());
  STOKER_CO_LET(shell, step.site->find_shell(step, script->shell));
  if (const auto* hook = step.job.state.shell_hooks.find(shell.extension)) shell.begin_with(*hook);
  const auto file = step.temporary_path(shell.extension);
  STOKER_CO_TRY(platform::write_file(
      file, shell.file_content(script->text, platform::system().is_windows())));

  print_script(step.log, script->text);
  const auto& workspace = step.job.places().workspace;
  const auto directory =
      script->directory.empty() ? workspace : (workspace / script->directory).make_preferred();
  co_return co_await run_in_shell(step, shell, file, directory);
}

}  // namespace stoker::worker
