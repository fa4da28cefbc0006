#include "agent/worker/step/step_tools.hpp"

#include "agent/journal/line_splitter.hpp"
#include "platform/programs.hpp"
#include "platform/trust_store.hpp"

namespace stoker::worker {
namespace {

// Git redraws such a line for every percent.
bool is_progress(std::string_view line) {
  return contains(line, "% (") || contains(line, " objects: ");
}

}  // namespace

StepTools::StepTools(ActiveStep& step, const Supplies& supplies)
    : step_(step),
      supplies_(supplies),
      client_(supplies.loop, supplies.settings.network, platform::system_roots),
      context_{*this,           client_,           supplies.supplier,
               supplies.cache,  step.stop.token(), supplies.settings,
               step.places.temp} {}

// These programs run on this machine, where the operator may allow nothing of a job's choosing.
bool StepTools::heeds_job() const {
  return !supplies_.settings.containers.is_required;
}

std::optional<Path> StepTools::find(std::string_view program) const {
  return platform::find_program(
      program, heeds_job() ? supplies_.programs.search_path() : supplies_.runners.search_path());
}

// Steps are to run it, so they must be able to reach it.
std::optional<Path> StepTools::find_for_runner(std::string_view program) const {
  const auto found = platform::find_program(program, supplies_.runners.search_path());
  const auto& surroundings = supplies_.programs.executor().surroundings();
  return found && surroundings.shares(*found) ? found : std::nullopt;
}

std::string StepTools::variable(std::string_view name) const {
  const auto declared = step_.view.declared_environment();
  return (heeds_job() && declared.contains(name) ? declared : supplies_.runners).get(name);
}

Environment StepTools::environment_with(const StringMap& additions) const {
  const auto& runners = supplies_.runners;
  auto environment = heeds_job() ? step_.view.environment_over(runners, additions) : runners;
  if (!heeds_job()) environment.set_all(additions);
  const auto& guest = supplies_.programs.executor().surroundings().guest;
  if (!guest) return environment;
  for (const auto& name : guest->own_variables) {
    if (additions.contains(name)) continue;
    environment.erase(name);
    if (runners.contains(name)) environment.set(name, runners.get(name));
  }
  return environment;
}

bool StepTools::has_job_container() const {
  return supplies_.programs.executor().surroundings().guest.has_value();
}

Task<Result<int>> StepTools::execute(platform::Command command, fetch::Echo echo,
                                     const platform::OutputHandler& on_output) {
  command.environment = environment_with(command.environment);
  const Execution execution = [&](const platform::OutputHandler& watched) {
    return supplies_.programs.executor().exec_tool(command, watched, step_.stop.token());
  };
  co_return co_await watch(execution, echo, on_output);
}

Task<Result<int>> StepTools::execute_as_step(platform::Command command, fetch::Echo echo,
                                             const platform::OutputHandler& on_output) {
  auto& programs = supplies_.programs;
  command.environment =
      step_.view.environment_over(programs.base_environment(), command.environment);
  const Execution execution = [&](const platform::OutputHandler& watched) {
    return programs.executor().exec(command, watched, step_.log, step_.stop.token());
  };
  co_return co_await watch(execution, echo, on_output);
}

// A tool's output is never taken for commands: it may quote a commit's message or a file's name.
Task<Result<int>> StepTools::watch(const Execution& execution, fetch::Echo echo,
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

  auto exit_code = co_await supplies_.programs.supervise(step_.stop, step_.log, execution, pass_on);
  for (auto& stream : streams) stream.splitter.finish(logger_for(stream));
  co_return exit_code;
}

}  // namespace stoker::worker
