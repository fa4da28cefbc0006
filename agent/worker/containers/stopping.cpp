#include "agent/worker/containers/stopping.hpp"

#include <algorithm>

#include "agent/worker/containers/process_listing.hpp"
#include "agent/worker/step/step_process.hpp"

namespace stoker::worker::containers {
namespace {

using namespace std::chrono_literals;
using platform::ProcessTree;
using platform::Urgency;

// Nothing announces the end of a process that is not the client's own.
constexpr Duration kLookAgain = 200ms;
constexpr Duration kClientGrace = 3s;
constexpr int kKillRounds = 5;

// As in every Linux, whatever this program was built for.
int number_of(Urgency urgency) {
  constexpr std::array kNumbers{2, 15, 9};
  return kNumbers.at(static_cast<std::size_t>(urgency));
}

Task<> wait_for_client(RunningStep& step, const ProcessTree& client, Duration limit) {
  const auto deadline = after(limit);
  while (!client.exit_code() && Clock::now() < deadline)
    co_await step.job.cancellation.changed().wait(deadline);
}

// It has the last of the output to pass on.
Task<> end_client(RunningStep& step, ProcessTree& client) {
  co_await wait_for_client(step, client, kClientGrace);
  if (client.exit_code()) co_return;
  client.signal(Urgency::kill);
  co_await wait_for_client(step, client, kClientGrace);
}

class StepStopper {
 public:
  StepStopper(const Engine& engine, RunningStep& step, StepInside inside, const ProcessTree& client)
      : engine_(engine), step_(step), inside_(std::move(inside)), client_(client) {}

  Task<Result<>> run() {
    STOKER_CO_TRY(co_await look());
    const auto stages = stop_stages(step_.job.order.settings.cancel_grace);
    for (const auto& stage : stages) {
      if (stage.urgency != Urgency::kill) STOKER_CO_TRY(co_await ask_to_end(stage));
    }
    // Each round catches those that were born during the last.
    for (int round = 0; round < kKillRounds && !is_over(); ++round) {
      co_await send(Urgency::kill);
      STOKER_CO_TRY(co_await look());
    }
    if (is_over()) co_return success();
    co_return machine_error("its processes have not ended");
  }

 private:
  // While the client runs and nothing has been seen, the step may be yet to start.
  [[nodiscard]] bool is_over() const {
    return left_.empty() && (processes_.has_found_any() || client_.exit_code());
  }

  Task<Result<>> look() {
    const auto mark = concat(kStepMark, "=", inside_.mark);
    STOKER_CO_LET(listing, co_await engine_.ask(words("exec", inside_.container, "sh", "-c",
                                                      kListingScript, "sh", mark)));
    STOKER_CO_LET(found, processes_.find_in(listing, inside_.is_only_step));
    left_ = std::move(found);
    co_return success();
  }

  // As root, for what runs under sudo. It fails if one has gone meanwhile, and that is no matter.
  Task<> send(Urgency urgency) {
    if (left_.empty()) co_return;
    auto pids = std::string();
    for (const auto& process : left_) pids += concat(" ", process.pid);
    const auto script = concat("kill -", number_of(urgency), pids, "; kill -CONT", pids);
    static_cast<void>(
        co_await engine_.ask(words("exec", "--user=0", inside_.container, "sh", "-c", script)));
  }

  // The signal is sent once, so that it does not hit what a trap starts.
  Task<Result<>> ask_to_end(StopStage stage) {
    const auto heeds = [bit = std::uint64_t{1}
                              << (number_of(stage.urgency) - 1)](const ListedProcess& process) {
      return (process.ignored_signals & bit) == 0;
    };
    auto deadline = after(stage.grace);
    bool is_sent = false;
    while (!is_over()) {
      if (!left_.empty() && std::ranges::none_of(left_, heeds)) break;
      if (!left_.empty() && !std::exchange(is_sent, true)) {
        co_await send(stage.urgency);
        deadline = after(stage.grace);
      } else if (Clock::now() < deadline) {
        co_await step_.job.cancellation.changed().wait(std::min(deadline, after(kLookAgain)));
      } else {
        break;
      }
      STOKER_CO_TRY(co_await look());
    }
    co_return success();
  }

  const Engine& engine_;
  RunningStep& step_;
  StepInside inside_;
  const ProcessTree& client_;
  StepProcesses processes_;
  std::vector<ListedProcess> left_;
};

}  // namespace

Task<> stop_step(const Engine& engine, RunningStep& step, StepInside inside, ProcessTree& client) {
  StepStopper stopper(engine, step, inside, client);
  const auto stopped = co_await stopper.run();
  if (!stopped) {
    step.log.warning(stopped.error().during("Restarting the container to end the step").one_line());
    const Engine::Call restart{words("restart", "-t", "0", inside.container), without_tracking()};
    const auto restarted = co_await engine.perform(restart);
    if (!restarted) step.log.warning(restarted.error().one_line());
  }
  co_await end_client(step, client);
}

Task<> stop_container(const Engine& engine, RunningStep& step, std::string container,
                      ProcessTree& client) {
  const auto stages = stop_stages(step.job.order.settings.cancel_grace);
  for (const auto& stage : stages) {
    if (client.exit_code()) break;
    const auto signal = concat("--signal=", number_of(stage.urgency));
    // It fails if the container has ended or not yet begun. Its removal follows anyway.
    static_cast<void>(co_await engine.ask(words("kill", signal, container)));
    co_await wait_for_client(step, client, stage.grace);
  }
  co_await end_client(step, client);
}

}  // namespace stoker::worker::containers
