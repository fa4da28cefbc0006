#include "platform/terminal.hpp"

#include <poll.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

#include <array>
#include <boost/asio/io_context.hpp>
#include <csignal>

#include "common/async/off_loop.hpp"
#include "platform/linux/descriptor.hpp"
#include "platform/linux/signal_watch.hpp"

namespace stoker::platform {
namespace {

// Standard input is shared with the user's shell, so it must stay a descriptor that blocks.
std::string read_input_unless_closed(const Descriptor& alarm) {
  constexpr std::size_t kInputPiece = 16384;
  std::array<pollfd, 2> watched{{{STDIN_FILENO, POLLIN, 0}, {alarm.get(), POLLIN, 0}}};
  despite_signals([&] { return ::poll(watched.data(), watched.size(), -1); });
  if (watched[1].revents != 0) return {};
  std::string bytes(kInputPiece, '\0');
  const auto count =
      despite_signals([&] { return ::read(STDIN_FILENO, bytes.data(), bytes.size()); });
  bytes.resize(count > 0 ? static_cast<std::size_t>(count) : 0);
  return bytes;
}

class ModeRestorer {
 public:
  explicit ModeRestorer(const termios& usual) : usual_(usual) {}
  ModeRestorer(const ModeRestorer&) = delete;
  ModeRestorer& operator=(const ModeRestorer&) = delete;
  ~ModeRestorer() { ::tcsetattr(STDIN_FILENO, TCSANOW, &usual_); }

 private:
  termios usual_;
};

struct ResizeWatcher : std::enable_shared_from_this<ResizeWatcher> {
  ResizeWatcher(EventLoop& loop, std::function<void()> handler)
      : signals(loop.context()), on_resize(std::move(handler)) {}

  void wait() {
    signals.async_wait([weak = weak_from_this()](const boost::system::error_code& error, int) {
      const auto self = weak.lock();
      if (error || !self) return;
      self->on_resize();
      self->wait();
    });
  }

  asio::signal_set signals;
  std::function<void()> on_resize;
};

}  // namespace

bool can_lend_input() {
  return true;
}

// A terminal that is not this session's own has no say in that.
bool is_in_foreground() {
  const auto foreground = ::tcgetpgrp(STDIN_FILENO);
  return foreground <= 0 || foreground == ::getpgrp();
}

WindowSize own_window() {
  winsize size{};
  ::ioctl(STDOUT_FILENO, TIOCGWINSZ, &size);
  return {size.ws_row, size.ws_col};
}

Task<std::string> read_input(StopToken& stop) {
  auto alarm = make_pipe();
  if (!alarm) co_return std::string();
  const StopCallback ring(&stop, [&] { alarm->writer = Descriptor(); });
  co_return co_await off_loop([&] { return read_input_unless_closed(alarm->reader); });
}

TerminalMode::TerminalMode(Kind kind) {
  termios mode{};
  if (::tcgetattr(STDIN_FILENO, &mode) != 0) return;
  restorer_ = std::make_shared<ModeRestorer>(mode);
  if (kind == Kind::raw) {
    ::cfmakeraw(&mode);
  } else {
    ::tcflush(STDIN_FILENO, TCIFLUSH);
    mode.c_lflag &= ~tcflag_t{ICANON | ECHO};
    mode.c_cc[VMIN] = 1;
    mode.c_cc[VTIME] = 0;
  }
  ::tcsetattr(STDIN_FILENO, TCSANOW, &mode);
}

WindowWatch::WindowWatch(EventLoop& loop, std::function<void()> on_resize) {
  const auto watcher = std::make_shared<ResizeWatcher>(loop, std::move(on_resize));
  watch_signal(watcher->signals, SIGWINCH);
  watcher->wait();
  watcher_ = watcher;
}

}  // namespace stoker::platform
