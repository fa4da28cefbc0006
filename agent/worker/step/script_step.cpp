#include "agent/worker/step/script_step.hpp"

#include "agent/worker/step/step_runner.hpp"
#include "platform/files.hpp"

namespace stoker::worker {
namespace {

struct Script {
  std::string text;
  std::string shell;
  std::string directory;
};

Task<Result<Script>> evaluate_script(ActiveStep& step, const JobState& state) {
  const auto& definition = step.definition;
  auto evaluator = step.evaluator();
  STOKER_CO_LET(text, co_await evaluator.text(definition.script));
  STOKER_CO_LET(shell, co_await evaluator.text(definition.shell));
  STOKER_CO_LET(directory, co_await evaluator.text(definition.working_directory));
  if (!step.frame->is_composite()) {
    if (shell.empty()) shell = state.default_shell;
    if (!definition.working_directory) directory = state.default_directory;
  }
  co_return Script{std::move(text), std::move(shell), std::move(directory)};
}

// In another system, it is for the executor to look for the program.
Result<Shell> shell_named(const std::string& wanted, const StepPrograms& programs) {
  const auto& guest = programs.executor().surroundings().guest;
  if (!guest) {
    return first_shell_found(wanted.empty() ? default_shells() : Strings{wanted},
                             programs.search_path());
  }
  auto shell = parse_shell(wanted.empty() ? guest->default_shell : wanted);
  STOKER_TRY(shell.check());
  return shell;
}

void print_script(StepLog& log, std::string_view text, const Shell& shell,
                  const Environment& declared) {
  log.begin_group(concat("Run ", first_line_of(text)));
  text = text.substr(0, text.find_last_not_of("\r\n") + 1);
  for (const auto line : split_lines(text)) log.info(concat("\x1b[36;1m", line, "\x1b[0m"));
  log.info(concat("shell: ", shell.display()));
  log.list("env", declared);
  log.end_group();
}

}  // namespace

Result<Conclusion> conclusion_of_script(int exit_code) {
  if (exit_code == 0) return Conclusion::success;
  return input_error(concat("Process completed with exit code ", exit_code, "."));
}

Task<Result<Conclusion>> run_script(ActiveStep& step, StepPrograms& programs,
                                    const JobState& state) {
  const auto script = co_await evaluate_script(step, state);
  if (!script) co_return step.invalid(script.error());
  STOKER_CO_LET(shell, shell_named(script->shell, programs));
  if (const auto* hook = state.shell_hooks.find(shell.extension)) shell.begin_with(*hook);
  const auto file = step.files.script(shell.extension);
  const auto content = shell.file_content(script->text, platform::system().is_windows());
  const std::function<Result<>()> write = [&] { return platform::write_file(file, content); };
  STOKER_CO_TRY(co_await step.spare_room.despite_full_disk(write, step.stop.token()));
  print_script(step.log, script->text, shell, step.view.declared_environment());

  const auto& workspace = step.places.workspace;
  const auto directory =
      script->directory.empty() ? workspace : (workspace / script->directory).make_preferred();
  const auto& paths = programs.executor().surroundings().paths;
  STOKER_CO_LET(command, command_for(shell, paths.inside(file.string()), directory,
                                     step.view.environment_over(programs.base_environment())));
  STOKER_CO_LET(exit_code, co_await programs.run(step, command));
  co_return conclusion_of_script(exit_code);
}

}  // namespace stoker::worker
