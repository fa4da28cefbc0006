#include "agent/fetch/program_runner.hpp"

#include "agent/fetch/git/git.hpp"
#include "platform/programs.hpp"
#include "platform/signals.hpp"
#include "platform/system.hpp"

namespace stoker::fetch {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t kLargestOutput = std::size_t{64} * 1024 * 1024;
constexpr std::size_t kErrorTailSize = 4096;
constexpr Duration kSilentLimit = 10min;

// Git names the cause in its first "fatal" line. Other tools put it last.
std::string_view cause_in(std::string_view errors) {
  const auto lines = split_lines(trim(errors));
  for (const auto line : lines) {
    if (line.starts_with("fatal: ")) return line;
  }
  return lines.empty() ? "" : trim(lines.back());
}

}  // namespace

Task<Result<std::string>> ProgramRunner::run(Invocation invocation) {
  const bool is_elsewhere = invocation.runs_as_step && has_job_container();
  const auto program = is_elsewhere ? Path(invocation.program) : find(invocation.program);
  if (!program) {
    co_return machine_error(concat(invocation.program, " was not found"),
                            "Install it, or add its folder to the runner's PATH.");
  }
  if (invocation.echo == Echo::everything)
    say(concat("[command]", program->string(), " ", join(invocation.arguments, " ")));

  std::string output;
  std::string errors;
  const platform::OutputHandler collect = [&](platform::Stream stream, std::string_view bytes) {
    if (stream == platform::Stream::error) {
      errors += bytes;
      errors.erase(0, errors.size() - std::min(errors.size(), kErrorTailSize));
    } else if (output.size() <= kLargestOutput) {
      output += bytes;
    }
  };
  platform::Command command{*program, invocation.arguments, invocation.directory,
                            invocation.environment};
  auto execution = is_elsewhere ? execute_as_step(std::move(command), invocation.echo, collect)
                                : execute(std::move(command), invocation.echo, collect);
  STOKER_CO_LET(exit_code, co_await std::move(execution));

  const auto name = program->stem().string();
  if (exit_code != 0) {
    const auto cause = cause_in(errors);
    co_return machine_error(
        concat(name, " ended with exit code ", exit_code, cause.empty() ? "" : ": ", cause),
        cause.starts_with("fatal: detected dubious ownership")
            ? "Run as the folder's owner, or add it to git's safe.directory."
            : "");
  }
  if (output.size() > kLargestOutput)
    co_return machine_error(concat(name, " printed more than 64 MiB"));
  if (output.ends_with('\n')) output.resize(output.size() - (output.ends_with("\r\n") ? 2 : 1));
  co_return output;
}

std::optional<Path> SilentRunner::find(std::string_view program) const {
  return platform::find_program(program, environment_.get(platform::system().path_variable));
}

Task<Result<int>> SilentRunner::execute(platform::Command command, Echo /*echo*/,
                                        const platform::OutputHandler& on_output) {
  const auto additions = std::exchange(command.environment, environment_);
  forget_enclosing_repository(command.environment);
  command.environment.set_all(additions);
  Notifier changed;
  // The program is in a session of its own, where Ctrl-C does not reach it.

  const platform::StopSignals signals(loop_, [&] {
    interrupted_ = true;
    changed.notify();
  });
  STOKER_CO_LET(tree, platform::ProcessTree::start(loop_, command, on_output, changed));
  const auto deadline = after(kSilentLimit);
  while (!tree->exit_code() && !interrupted_ && Clock::now() < deadline)
    co_await changed.wait(deadline);
  tree->drain_output();
  if (const auto exit_code = tree->exit_code()) co_return *exit_code;
  tree->signal(platform::Urgency::kill);
  if (interrupted_) co_return machine_error("it was interrupted");
  co_return machine_error(
      concat(command.program.stem().string(), " took more than ", format_duration(kSilentLimit)));
}

}  // namespace stoker::fetch
