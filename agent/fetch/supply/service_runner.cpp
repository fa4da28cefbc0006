#include "agent/fetch/supply/service_runner.hpp"

#include <array>

#include "agent/fetch/git/git.hpp"
#include "platform/programs.hpp"
#include "platform/system.hpp"

namespace stoker::fetch {
namespace {

// Time for git to take its lock files away.
constexpr Duration kStopGrace = std::chrono::seconds(2);

// Passes on what a program writes to standard error, as far as `echo` wants it.
class ErrorEcho {
 public:
  ErrorEcho(ProgramRunner& runner, Echo echo) : runner_(runner), echo_(echo) {}

  void feed(std::string_view bytes) {
    constexpr std::size_t kLongestLine = 4096;
    for (const char c : bytes) {
      if (c == '\r' || c == '\n') {
        end_line();
      } else if (line_.size() < kLongestLine) {
        line_ += c;
      }
    }
  }

  void end_line() {
    const auto line = std::exchange(line_, {});
    if (line.empty() || echo_ == Echo::nothing) return;
    if (is_git_progress(line)) {
      if (Clock::now() < next_report_) return;
      next_report_ = after(kProgressInterval);
    } else if (echo_ == Echo::progress) {
      return;
    }
    runner_.say(line);
  }

 private:
  ProgramRunner& runner_;
  Echo echo_;
  std::string line_;
  Deadline next_report_ = after(kProgressInterval);
};

}  // namespace

ServiceRunner::ServiceRunner(EventLoop& loop, StringMap environment, Gateway::Progress progress,
                             StopToken& stop)
    : loop_(loop),
      environment_(std::move(environment)),
      progress_(std::move(progress)),
      stop_(stop) {
  forget_enclosing_repository(environment_);
  add_git_settings(environment_, environment_.get("GIT_CONFIG_COUNT"),
                   {{"core.hooksPath", "/dev/null"}, {"core.fsmonitor", ""}});
}

std::optional<Path> ServiceRunner::find(std::string_view program) const {
  return platform::find_program(program, variable(platform::system().path_variable));
}

Task<Result<int>> ServiceRunner::execute(platform::Command command, Echo echo,
                                         const platform::OutputHandler& on_output) {
  const auto stopped = machine_error(concat(command.program.stem().string(), " was stopped"));
  if (stop_.stop_requested()) co_return stopped;
  command.environment.set_all(std::exchange(command.environment, environment_));
  ErrorEcho errors(*this, echo);
  const platform::OutputHandler pass_on = [&](platform::Stream stream, std::string_view bytes) {
    if (stream == platform::Stream::error) errors.feed(bytes);
    on_output(stream, bytes);
  };
  Notifier changed;
  const StopCallback wake(&stop_, [&] { changed.notify(); });
  STOKER_CO_LET(tree, platform::ProcessTree::start(loop_, command, pass_on, changed));
  while (!tree->exit_code() && !stop_.stop_requested()) co_await changed.wait();

  if (!tree->exit_code()) {
    const std::array urgencies{platform::Urgency::terminate, platform::Urgency::kill};
    for (const auto urgency : urgencies) {
      tree->signal(urgency);
      const auto deadline = after(kStopGrace);
      while (!tree->exit_code() && Clock::now() < deadline) co_await changed.wait(deadline);
    }
    co_return stopped;
  }
  tree->drain_output();
  errors.end_line();
  co_return tree->exit_code().value_or(0);
}

}  // namespace stoker::fetch
