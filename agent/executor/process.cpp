#include "agent/executor/process.hpp"

namespace stoker::executor {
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

}  // namespace

Error was_stopped() {
  return machine_error("The step was stopped");
}

std::array<StopStage, 3> stop_stages(Duration grace) {
  return {
      {{Urgency::interrupt, grace}, {Urgency::terminate, grace / 3}, {Urgency::kill, kKillLimit}}};
}

Task<Result<Exit>> run_process(EventLoop& loop, const platform::Command& command,
                               const platform::OutputHandler& on_output, StopToken& stop,
                               Duration grace) {
  if (stop.stop_requested()) co_return Exit();
  Notifier changed;
  const StopCallback wake(&stop, [&] { changed.notify(); });
  STOKER_CO_LET(tree, ProcessTree::start(loop, command, on_output, changed));
  while (!tree->exit_code() && !stop.stop_requested()) co_await changed.wait();

  const auto deadline = after(kOutputGrace);
  while (!tree->output_closed() && !stop.stop_requested() && Clock::now() < deadline)
    co_await changed.wait(deadline);
  const bool is_left_open = !tree->output_closed() && !stop.stop_requested();
  if (stop.stop_requested()) co_await end_tree(*tree, changed, grace);
  tree->drain_output();
  co_return Exit{stop.stop_requested() ? std::nullopt : tree->exit_code(), tree->usage(),
                 is_left_open};
}

}  // namespace stoker::executor
