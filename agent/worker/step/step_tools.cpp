#include "agent/worker/step/step_tools.hpp"

#include "agent/journal/line_splitter.hpp"
#include "agent/worker/step/step_process.hpp"
#include "platform/programs.hpp"
#include "platform/system.hpp"
#include "platform/trust_store.hpp"

namespace stoker::worker {
namespace {

// Git redraws such a line for every percent.
bool is_progress(std::string_view line) {
  return contains(line, "% (") || contains(line, " objects: ");
}

}  // namespace

StepTools::StepTools(RunningStep& step)
    : step_(step),
      client_(step.job.loop, step.job.order.settings.network, platform::system_roots),
      context_{*this,
               client_,
               *step.job.supplier,
               step.job.cache,
               stop_,
               step.job.order.settings,
               step.job.places().temp} {}

Task<> StepTools::watch() {
  while (is_watching_ && !step_.must_stop())
    co_await step_.job.cancellation.changed().wait(step_.deadline);
  if (is_watching_) stop_.request_stop();
}

// These programs run on this machine, where the operator may allow nothing of a job's choosing.
bool StepTools::heeds_job() const {
  return !step_.job.order.settings.containers.is_required;
}

std::optional<Path> StepTools::find(std::string_view program) const {
  const auto& job = step_.job;
  return platform::find_program(
      program, heeds_job() ? job.search_path()
                           : job.runner_environment.get(platform::system().path_variable));
}

// Steps are to run it, so they must be able to reach it.
std::optional<Path> StepTools::find_for_runner(std::string_view program) const {
  const auto found = platform::find_program(
      program, step_.job.runner_environment.get(platform::system().path_variable));
  return found && step_.site->shares(*found) ? found : std::nullopt;
}

std::string StepTools::variable(std::string_view name) const {
  const auto declared = step_.declared_environment();
  return (heeds_job() && declared.contains(name) ? declared : step_.job.runner_environment)
      .get(name);
}

StringMap StepTools::environment_with(const StringMap& additions) const {
  const auto& runners = step_.job.runner_environment;
  auto environment = heeds_job() ? step_.environment_over(runners, additions) : runners;
  if (!heeds_job()) environment.set_all(additions);
  for (const auto& name : step_.site->own_variables()) {
    if (additions.contains(name)) continue;
    environment.erase(name);
    if (runners.contains(name)) environment.set(name, runners.get(name));
  }
  return environment;
}

// A tool's output is never taken for commands: it may quote a commit's message or a file's name.
Task<Result<int>> StepTools::execute(platform::Command command, fetch::Echo echo,
                                     const platform::OutputHandler& on_output) {
  struct Stream {
    journal::LineSplitter splitter;
    std::size_t hidden = 0;
  };
  std::array<Stream, 2> streams;
  auto next_report = after(fetch::kProgressInterval);
  const auto logger_for = [&](Stream& stream) {
    return [&](const journal::Line& line) {
      if (is_progress(line.text)) {
        if (Clock::now() < next_report) return;
        next_report = after(fetch::kProgressInterval);
      } else if (echo == fetch::Echo::progress) {
        return;
      }
      step_.log.output(line, stream.hidden);
    };
  };
  const platform::OutputHandler pass_on = [&](platform::Stream which, std::string_view bytes) {
    auto& stream = streams.at(static_cast<std::size_t>(which));
    if (echo != fetch::Echo::nothing) stream.splitter.feed(bytes, logger_for(stream));
    on_output(which, bytes);
  };

  command.environment = environment_with(command.environment);
  auto exit_code = co_await supervise(step_, command, pass_on);
  for (auto& stream : streams) stream.splitter.finish(logger_for(stream));
  co_return exit_code;
}

}  // namespace stoker::worker
