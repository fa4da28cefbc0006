#include "agent/worker/hold/shell_session.hpp"

#include <functional>

#include "platform/files.hpp"
#include "platform/programs.hpp"

namespace stoker::worker {
namespace {

constexpr std::size_t kMostUnsentOutput = std::size_t{64} * 1024;
constexpr int kCommandNotFound = 127;  // As a shell has it.

// As for a step, no profile is read: one could put other tools on PATH.
Strings interactive_shell(const Environment& environment, bool is_elsewhere) {
  constexpr std::string_view kBashPrompt = R"(PS1='(held) \W\$ ')";
  if (is_elsewhere) {
    return {"sh", "-c",
            concat("command -v bash >/dev/null && ", kBashPrompt,
                   " exec bash --noprofile --norc; PS1='(held) $ ' exec sh")};
  }
  if (platform::find_program("bash", environment.search_path()))
    return {"bash", "--noprofile", "--norc"};
  return {"/bin/sh"};
}

// Nothing if there is no such program. In another system, it is for the executor to look.
std::optional<platform::Command> command_in(const ActiveStep& step, const HoldRequest& request,
                                            const StepPrograms& programs) {
  auto environment = step.last_command ? Environment(step.last_command->environment)
                                       : step.view.environment_over(programs.base_environment());
  auto directory = step.last_command ? step.last_command->directory : step.places.workspace;
  // That may be why it has failed.
  if (!platform::is_folder(directory)) directory = step.places.workspace;
  if (!request.terminal_type.empty()) environment.set("TERM", request.terminal_type);

  const bool is_elsewhere = programs.executor().surroundings().guest.has_value();
  auto words = request.command;
  if (words.empty()) {
    words = interactive_shell(environment, is_elsewhere);
    if (!is_elsewhere)
      environment.set("PS1", words.front() == "bash" ? R"((held) \W\$ )" : "(held) $ ");
  }
  std::optional<Path> program = words.front();
  if (!is_elsewhere) {
    const auto name = program->has_parent_path() ? directory / *program : *program;
    program = platform::find_program(name.string(), environment.search_path());
  }
  if (!program) return std::nullopt;
  words.erase(words.begin());
  return platform::Command{*program, std::move(words), directory, std::move(environment)};
}

}  // namespace

Task<> ShellSession::follow_caller() {
  auto& stop = tasks_.stop_token();
  const StopCallback wake(&stop, [this] { user_.changed.notify(); });
  while (true) {
    const auto message = co_await caller_.receive(stop);
    if (!message) break;
    if (message->kind == Message::Kind::input) {
      user_.typed += message->bytes;
      user_.has_input_ended = message->bytes.empty();
      if (user_.window) last_typed_ = Clock::now();
    } else if (const auto window = decode_window(message->bytes); window && user_.window) {
      user_.window = *window;
    }
    user_.changed.notify();
    while (!user_.typed.empty() && !stop.stop_requested()) co_await user_.changed.wait();
  }
  stop.request_stop();
}

Task<> ShellSession::let_caller_catch_up() {
  co_await caller_.flush(tasks_.stop_token());
  user_.is_behind = false;
  user_.changed.notify();
}

void ShellSession::pass_on(platform::Stream stream, std::string_view bytes) {
  using Kind = Message::Kind;
  caller_.send(stream == platform::Stream::out ? Kind::output : Kind::error_output, bytes);
  if (caller_.backlog() <= kMostUnsentOutput || user_.is_behind) return;
  user_.is_behind = true;
  user_.changed.notify();
  tasks_.spawn(let_caller_catch_up());
}

Task<Result<int>> ShellSession::run(const HoldRequest& request, const ActiveStep& step,
                                    StepPrograms& programs) {
  auto command = command_in(step, request, programs);
  if (!command) {
    const auto name = request.command.empty() ? std::string("sh") : request.command.front();
    pass_on(platform::Stream::error,
            concat(name, ": command not found", request.window ? "\r\n" : "\n"));
    co_await tasks_.cancel();
    co_return kCommandNotFound;
  }
  user_.window = request.window;
  command->user = &user_;
  tasks_.spawn(follow_caller());
  const platform::OutputHandler on_output = std::bind_front(&ShellSession::pass_on, this);
  const auto ended =
      co_await programs.executor().exec(*command, on_output, step.log, tasks_.stop_token());
  co_await tasks_.cancel();
  if (!ended) co_return ended.error();
  if (!ended->code) co_return machine_error("the job is no longer held, so the shell was closed");
  co_return *ended->code;
}

}  // namespace stoker::worker
