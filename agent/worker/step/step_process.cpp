#include "agent/worker/step/step_process.hpp"

#include "agent/worker/output/step_output.hpp"
#include "common/text/size.hpp"

namespace stoker::worker {
namespace {

using namespace std::chrono_literals;
using platform::ProcessTree;
using platform::Urgency;

// After the process has exited, for a `tee` or the like that still holds its pipes.
constexpr Duration kOutputGrace = 5s;
// A process in uninterruptible sleep, or of another user, can outlast a kill.
constexpr Duration kKillLimit = 2s;

// Each stage ends as soon as nothing is left that it could end. A shell's background jobs ignore
// the interrupt, for one, and are not waited for.
Task<> end_tree(ProcessTree& tree, Notifier& changed, Duration grace) {
  const auto stages = stop_stages(grace);
  for (const auto& stage : stages) {
    const auto deadline = after(stage.grace);
    tree.signal(stage.urgency);
    while (tree.any_left(stage.urgency) && Clock::now() < deadline) {
      co_await changed.wait(deadline);
      if (stage.urgency == Urgency::kill) tree.signal(Urgency::kill);  // For those born meanwhile.
    }
    if (!tree.any_left()) break;
  }
}

// Stops a process that prints too much, or nothing for too long.
class OutputLimits {
 public:
  explicit OutputLimits(RunningStep& step) : step_(step), settings_(step.job.order.settings) {}

  void note_output() {
    silence_ends_ = deadline_for(settings_.no_output_timeout);
    if (is_log_full())
      stop(StopCause::misconduct, concat("The job's log has exceeded the maximum size of ",
                                         format_size(settings_.log_size),
                                         ". The runner's setting log_size gives the limit."));
  }

  // When to call this again.
  Deadline enforce() {
    if (!step_.stopped && Clock::now() >= silence_ends_)
      stop(StopCause::silence,
           concat("The step has timed out after ", format_duration(settings_.no_output_timeout),
                  " without output. The runner's setting no_output_timeout gives the limit."));
    return std::min(silence_ends_, step_.deadline);
  }

 private:
  // Clean-up steps get a little room past the limit.
  [[nodiscard]] bool is_log_full() const {
    constexpr std::uint64_t kAllowance = std::uint64_t{64} * 1024;
    return settings_.log_size > 0 &&
           step_.job.journal.log_size() > std::max(settings_.log_size, first_size_ + kAllowance);
  }

  void stop(StopCause cause, std::string_view reason) {
    if (step_.stopped == StopCause::misconduct) return;
    step_.log.error(reason);
    step_.stopped = cause;
    step_.job.cancellation.changed().notify();
  }

  RunningStep& step_;
  const WorkerSettings& settings_;
  std::uint64_t first_size_ = step_.job.journal.log_size();
  Deadline silence_ends_ = deadline_for(settings_.no_output_timeout);
};

}  // namespace

Error was_stopped() {
  return machine_error("The step was stopped");
}

std::array<StopStage, 3> stop_stages(Duration grace) {
  return {
      {{Urgency::interrupt, grace}, {Urgency::terminate, grace / 3}, {Urgency::kill, kKillLimit}}};
}

Task<Result<int>> supervise(RunningStep& step, const platform::Command& command,
                            const platform::OutputHandler& on_output, Stopper stop) {
  if (step.must_stop()) co_return was_stopped();
  auto& changed = step.job.cancellation.changed();
  OutputLimits limits(step);
  const platform::OutputHandler watched = [&](platform::Stream stream, std::string_view bytes) {
    on_output(stream, bytes);
    limits.note_output();
  };
  STOKER_CO_LET(tree, ProcessTree::start(step.job.loop, command, watched, changed));
  while (!tree->exit_code()) {
    const auto next_look = limits.enforce();
    if (step.must_stop()) break;
    co_await changed.wait(next_look);
  }

  if (!step.stopped) {
    const auto deadline = after(kOutputGrace);
    while (!tree->output_closed() && !step.must_stop() && Clock::now() < deadline) {
      co_await changed.wait(std::min(deadline, step.deadline));
    }
  }
  if (step.stopped && stop) {
    co_await stop(*tree);
  } else if (step.stopped) {
    co_await end_tree(*tree, changed, step.job.order.settings.cancel_grace);
  }
  tree->drain_output();
  step.log.add_usage(tree->usage());
  if (step.stopped) co_return was_stopped();
  co_return tree->exit_code().value_or(0);
}

Task<Result<int>> run_logged(RunningStep& step, const platform::Command& command) {
  const Execution execution = [&](const platform::OutputHandler& on_output) {
    return step.site->run(step, command, on_output);
  };
  co_return co_await run_logged(step, execution);
}

Task<Result<int>> run_logged(RunningStep& step, const Execution& execution) {
  StepOutput output(step);
  const platform::OutputHandler feed = [&](platform::Stream stream, std::string_view bytes) {
    output.feed(stream, bytes);
  };
  auto exit_code = co_await execution(feed);
  output.finish();
  co_return exit_code;
}

Task<> rest_until(RunningStep& step, Deadline deadline) {
  while (Clock::now() < deadline && !step.must_stop())
    co_await step.job.cancellation.changed().wait(std::min(deadline, step.deadline));
}

}  // namespace stoker::worker
