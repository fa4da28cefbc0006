#include "agent/cli/hold/hold_client.hpp"

#include <optional>
#include <utility>

#include "common/async/off_loop.hpp"
#include "common/async/task_group.hpp"
#include "platform/console.hpp"
#include "platform/signals.hpp"
#include "platform/system.hpp"

namespace stoker::cli {
namespace {

using worker::HoldRequest;
using worker::Message;

// A worker whose hold has just ended takes no call until its next.
constexpr Duration kLongestWaitForWorker = std::chrono::seconds(30);

Error worker_is_gone() {
  return machine_error("lost the job's worker",
                       "\"stoker jobs\" shows what has become of the job.");
}

Result<> show_output(const Message& message) {
  if (message.kind == Message::Kind::output) return platform::write_output(message.bytes);
  platform::write_error(message.bytes);
  return success();
}

}  // namespace

bool is_at_terminal() {
  return platform::input_is_terminal() && platform::output_is_terminal() &&
         platform::is_in_foreground();
}

Task<Result<>> HoldClient::ask(HoldRequest request) {
  STOKER_CO_LET(connected, co_await worker::Channel::connect(loop_, hold_.port));
  channel_ = std::move(connected);
  request.key = hold_.key;
  channel_->send(Message::Kind::request, worker::encode_request(request));
  const auto answer = co_await channel_->receive(stop_, after(kLongestWaitForWorker));
  if (!answer) co_return worker_is_gone();
  if (answer->kind == Message::Kind::refusal) co_return worker::decode_refusal(answer->bytes);
  co_return success();
}

Task<Result<int>> HoldClient::show_answer() {
  while (true) {
    const auto message = co_await channel_->receive(stop_);
    if (!message)
      co_return stop_.stop_requested() ? machine_error("it was interrupted") : worker_is_gone();
    if (message->kind == Message::Kind::refusal) co_return worker::decode_refusal(message->bytes);
    if (message->kind == Message::Kind::done)
      co_return static_cast<int>(parse_integer(message->bytes).value_or(1));
    if (!is_quiet_) STOKER_CO_TRY(co_await off_loop([&] { return show_output(*message); }));
  }
}

Task<> HoldClient::pass_input(bool is_terminal, StopToken& stop) {
  while (!stop.stop_requested()) {
    std::string bytes;
    if (platform::can_lend_input()) bytes = co_await platform::read_input(stop);
    if (stop.stop_requested()) break;
    if (bytes.empty() && is_terminal) co_return stop_.request_stop();  // It has been closed.
    channel_->send(Message::Kind::input, bytes);
    if (bytes.empty()) break;
    co_await channel_->flush(stop);
  }
}

Task<Result<int>> HoldClient::shell(Strings command) {
  if (command.empty() && !platform::can_lend_input()) {
    co_return input_error("on Windows a held job can run a command, but has no interactive shell",
                          "Add one, as in \"stoker shell JOB -- cmd /c dir\".");
  }
  const bool is_terminal = platform::can_lend_input() && is_at_terminal();
  HoldRequest request{.command = std::move(command)};
  if (is_terminal) {
    request.window = platform::own_window();
    request.terminal_type = platform::environment().get("TERM");
  }
  STOKER_CO_TRY(co_await ask(request));

  std::optional<platform::StopSignals> signals;  // So that the terminal gets its mode back.
  std::optional<platform::TerminalMode> mode;
  std::optional<platform::WindowWatch> window;
  if (is_terminal) {
    signals.emplace(loop_, [this] { stop_.request_stop(); });
    mode.emplace(platform::TerminalMode::Kind::raw);
    window.emplace(loop_, [this] {
      channel_->send(Message::Kind::window, worker::encode_window(platform::own_window()));
    });
  }
  TaskGroup input(loop_);
  input.spawn(pass_input(is_terminal, input.stop_token()));
  auto ended = co_await show_answer();
  co_await input.cancel();
  window.reset();
  channel_.reset();
  if (is_terminal && !ended) platform::write_error("\r\n");
  co_return ended;
}

Task<Result<int>> HoldClient::decide(HoldRequest::Wish wish) {
  const HoldRequest request{.wish = wish};
  STOKER_CO_TRY(co_await ask(request));
  auto ended = co_await show_answer();
  channel_.reset();
  co_return ended;
}

Task<Result<int>> HoldClient::retry(Notes notes) {
  is_quiet_ = notes == Notes::left_to_the_log;
  return decide(HoldRequest::Wish::retry);
}

Task<Result<int>> HoldClient::go_on() {
  return decide(HoldRequest::Wish::go_on);
}

}  // namespace stoker::cli
