#include "platform/console.hpp"

#include <fcntl.h>
#include <termios.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <boost/asio/io_context.hpp>
#include <boost/asio/posix/stream_descriptor.hpp>
#include <csignal>

#include "common/async/task.hpp"
#include "common/text/text.hpp"
#include "platform/linux/descriptor.hpp"

namespace stoker::platform {

void prepare_console() {
  // A file that got one of these numbers would receive whatever we print.
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (::fcntl(stream, F_GETFD) < 0) ::open("/dev/null", O_RDWR);
  }
  static_cast<void>(std::signal(SIGPIPE, SIG_IGN));
}

Strings program_arguments(int argc, char** argv) {
  return {argv + std::min(argc, 1), argv + argc};
}

Result<> write_output(std::string_view text) {
  const auto error = write_all(STDOUT_FILENO, text);
  if (error) return machine_error(concat("cannot write to standard output: ", error.message()));
  return success();
}

void write_error(std::string_view text) {
  static_cast<void>(write_all(STDERR_FILENO, text));  // There is nowhere left to report a failure.
}

Result<std::string> read_input_line() {
  std::string line;
  std::array<char, 16384> buffer{};
  while (!line.ends_with('\n')) {
    const auto count =
        despite_signals([&] { return ::read(STDIN_FILENO, buffer.data(), buffer.size()); });
    if (count <= 0) return machine_error("standard input ended before a whole line");
    line.append(buffer.data(), static_cast<std::size_t>(count));
  }
  return line;
}

bool output_is_terminal() {
  return ::isatty(STDOUT_FILENO) == 1;
}

bool input_is_terminal() {
  return ::isatty(STDIN_FILENO) == 1;
}

Result<std::string> ask(std::string_view prompt, Echo echo) {
  termios before{};
  const bool hides = echo == Echo::off && ::tcgetattr(STDIN_FILENO, &before) == 0;
  if (hides) {
    auto silent = before;
    silent.c_lflag = (silent.c_lflag & ~tcflag_t{ECHO}) | ECHONL;
    ::tcsetattr(STDIN_FILENO, TCSANOW, &silent);
  }
  write_error(prompt);
  auto line = read_input_line();
  if (hides) ::tcsetattr(STDIN_FILENO, TCSANOW, &before);
  if (line) line->pop_back();
  return line;
}

struct InputWatch::State {
  asio::posix::stream_descriptor input;
  std::function<void()> on_closed;
  char byte = 0;
};

InputWatch::InputWatch(EventLoop& loop, std::function<void()> on_closed)
    : state_(std::make_shared<State>(State{
          {loop.context(), ::fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)}, std::move(on_closed)})) {
  const auto ended = [weak = std::weak_ptr(state_)](const boost::system::error_code&, std::size_t) {
    if (const auto state = weak.lock()) state->on_closed();
  };
  state_->input.async_read_some(asio::buffer(&state_->byte, 1), ended);
}

InputWatch::~InputWatch() = default;

}  // namespace stoker::platform
