#include "agent/worker/step/step_programs.hpp"

#include "agent/worker/output/step_output.hpp"
#include "common/text/size.hpp"

namespace stoker::worker {
namespace {

// Stops a step whose program prints too much, or nothing for too long.
class OutputLimits {
 public:
  OutputLimits(const WorkerSettings& settings, StepStop& stop, StepLog& log)
      : settings_(settings), stop_(stop), log_(log) {}

  void note_output() {
    silence_ends_ = deadline_for(settings_.no_output_timeout);
    if (!is_log_full() || stop_.cause() == StopCause::misconduct) return;
    log_.explain_stop(concat("The job's log has exceeded the maximum size of ",
                             format_size(settings_.log_size),
                             ". The runner's setting log_size gives the limit."));
    stop_.request(StopCause::misconduct);
  }

  [[nodiscard]] bool limits_silence() const { return silence_ends_ != kNever; }

  Task<> watch_silence(StopToken& over) {
    while (!over.stop_requested() && Clock::now() < silence_ends_)
      co_await over.wait(silence_ends_);
    if (over.stop_requested()) co_return;
    log_.explain_stop(
        concat("The step has timed out after ", format_duration(settings_.no_output_timeout),
               " without output. The runner's setting no_output_timeout gives the limit."));
    stop_.request(StopCause::silence);
  }

 private:
  // Clean-up steps get a little room past the limit.
  [[nodiscard]] bool is_log_full() const {
    constexpr std::uint64_t kAllowance = std::uint64_t{64} * 1024;
    return settings_.log_size > 0 &&
           log_.job().writer.log_size() > std::max(settings_.log_size, first_size_ + kAllowance);
  }

  const WorkerSettings& settings_;
  StepStop& stop_;
  StepLog& log_;
  std::uint64_t first_size_ = log_.job().writer.log_size();
  Deadline silence_ends_ = deadline_for(settings_.no_output_timeout);
};

}  // namespace

const Environment& StepPrograms::base_environment() const {
  const auto& guest = executor_.surroundings().guest;
  return guest ? guest->environment : runners_;
}

Task<Result<int>> StepPrograms::supervise(StepStop& stop, StepLog& log, const Execution& execution,
                                          const platform::OutputHandler& on_output) {
  OutputLimits limits(settings_, stop, log);
  const platform::OutputHandler watched = [&](platform::Stream stream, std::string_view bytes) {
    on_output(stream, bytes);
    limits.note_output();
  };
  TaskGroup watcher(loop_, &stop.token());
  if (limits.limits_silence()) watcher.spawn(limits.watch_silence(watcher.stop_token()));
  const auto ended = co_await execution(watched);
  co_await watcher.cancel();
  if (!ended) co_return ended.error();
  log.add_usage(ended->usage);
  if (ended->leaves_output_open) {
    log.info(
        "A process in the background still holds this step's output. What it prints from now on is "
        "not logged: send that to a file.");
  }
  const auto code = ended->code;
  if (!code || stop.cause() == StopCause::misconduct) co_return executor::was_stopped();
  co_return *code;
}

Task<Result<int>> StepPrograms::run(ActiveStep& step, const platform::Command& command) {
  const Execution execution = [&](const platform::OutputHandler& on_output) {
    return executor_.exec(command, on_output, step.log, step.stop.token());
  };
  step.last_command = command;
  co_return co_await run(step, execution, executor_.surroundings().paths);
}

Task<Result<int>> StepPrograms::run(ActiveStep& step, const Execution& execution,
                                    const executor::PathMap& paths) {
  const auto& github = contexts_.get("github");
  const auto values_of = [&](std::string_view name) {
    return Strings{runners_.get(name), step.view.declared_variable(name)};
  };
  const OutputSource source{paths,
                            step.places.workspace,
                            {github["server_url"].to_string(), github["repository"].to_string()},
                            values_of};
  StepOutput output(source, step.log, step.stop, step.effects, state_);
  const platform::OutputHandler feed = std::bind_front(&StepOutput::feed, &output);
  auto exit_code = co_await supervise(step.stop, step.log, execution, feed);
  output.finish();
  // Its last line, which had no ending, may be what broke a rule.
  if (step.stop.cause() == StopCause::misconduct) co_return executor::was_stopped();
  co_return exit_code;
}

}  // namespace stoker::worker
