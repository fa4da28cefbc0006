#include "agent/executor/attached.hpp"

#include "platform/attached_process.hpp"

namespace stoker::executor {
namespace {

using platform::AttachedProcess;

constexpr Duration kHangUpGrace = std::chrono::seconds(2);
// More than a pipe or a terminal holds. A process in the background could print for ever.
constexpr int kMostLastPieces = 64;

void pass_input(platform::UserLink& user, AttachedProcess& process) {
  if (user.window) process.resize(*user.window);
  if (!user.typed.empty()) {
    user.typed.erase(0, process.write(user.typed));
    if (user.typed.empty()) user.changed.notify();
  }
  if (user.typed.empty() && user.has_input_ended) process.close_input();
}

// False if there was none.
bool pass_output(AttachedProcess& process, const platform::OutputHandler& on_output) {
  bool has_any = false;
  for (const auto stream : {platform::Stream::out, platform::Stream::error}) {
    const auto bytes = process.read(stream);
    if (!bytes.empty()) on_output(stream, bytes);
    has_any = has_any || !bytes.empty();
  }
  return has_any;
}

}  // namespace

Task<Result<Exit>> run_attached(EventLoop& loop, const platform::Command& command,
                                const platform::OutputHandler& on_output, StopToken& stop) {
  auto& user = *command.user;
  const StopCallback wake(&stop, [&] { user.changed.notify(); });
  STOKER_CO_LET(process, AttachedProcess::start(loop, command, user.window, user.changed));
  while (!process->exit_code() && !stop.stop_requested()) {
    pass_input(user, *process);
    if (!user.is_behind) pass_output(*process, on_output);
    co_await user.changed.wait();
  }
  if (const auto code = process->exit_code()) {
    int pieces = 0;
    while (pieces < kMostLastPieces && pass_output(*process, on_output)) ++pieces;
    co_return Exit{code};
  }

  process->hang_up();
  const auto deadline = after(kHangUpGrace);
  while (!process->exit_code() && Clock::now() < deadline) co_await user.changed.wait(deadline);
  if (!process->exit_code()) process->kill();
  co_return Exit();
}

}  // namespace stoker::executor
