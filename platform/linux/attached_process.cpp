#include "platform/attached_process.hpp"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <termios.h>

#include <array>
#include <boost/asio/io_context.hpp>
#include <boost/asio/posix/stream_descriptor.hpp>
#include <csignal>
#include <cstdlib>
#include <utility>

#include "common/text/text.hpp"
#include "platform/linux/proc_table.hpp"
#include "platform/linux/reaper.hpp"
#include "platform/linux/spawn.hpp"

namespace stoker::platform {
namespace {

// Our end of one of a program's streams.
class NearEnd : public std::enable_shared_from_this<NearEnd> {
 public:
  NearEnd(EventLoop& loop, Descriptor end, Notifier& changed)
      : stream_(loop.context()), changed_(changed) {
    if (!end) return;
    stream_.assign(end.release());
    stream_.non_blocking(true);
  }

  std::string read() {
    constexpr std::size_t kOutputPiece = 16384;
    if (!stream_.is_open()) return {};
    std::string bytes(kOutputPiece, '\0');
    boost::system::error_code error;
    bytes.resize(stream_.read_some(asio::buffer(bytes), error));
    follow_up(error, Stream::wait_read);
    return bytes;
  }

  std::size_t write(std::string_view bytes) {
    if (!stream_.is_open()) return bytes.size();
    boost::system::error_code error;
    const auto count = stream_.write_some(asio::buffer(bytes), error);
    if (count < bytes.size()) follow_up(error, Stream::wait_write);
    return stream_.is_open() ? count : bytes.size();
  }

  void close() {
    boost::system::error_code ignored;
    stream_.close(ignored);
  }

 private:
  using Stream = asio::posix::stream_descriptor;

  void follow_up(const boost::system::error_code& error, Stream::wait_type readiness) {
    if (error && error != asio::error::would_block && error != asio::error::interrupted)
      return close();
    if (std::exchange(is_awaited_, true)) return;
    stream_.async_wait(readiness, [weak = weak_from_this()](boost::system::error_code) {
      const auto self = weak.lock();
      if (!self) return;
      self->is_awaited_ = false;
      self->changed_.notify();
    });
  }

  Stream stream_;
  Notifier& changed_;
  bool is_awaited_ = false;
};

struct NearEnds {
  pid_t pid = 0;
  Descriptor input;
  Descriptor output;
  Descriptor error;
  Descriptor terminal;
};

void set_window(const Descriptor& terminal, WindowSize window) {
  const winsize size{window.rows, window.columns, 0, 0};
  ::ioctl(terminal.get(), TIOCSWINSZ, &size);
}

Descriptor duplicate_of(const Descriptor& original) {
  return Descriptor(::fcntl(original.get(), F_DUPFD_CLOEXEC, 0));
}

Result<NearEnds> spawn_on_terminal(const Command& command, WindowSize window) {
  constexpr int kFlags = O_RDWR | O_NOCTTY | O_CLOEXEC;
  Descriptor terminal(::posix_openpt(kFlags));
  std::array<char, 64> name{};
  const bool is_made = terminal && ::unlockpt(terminal.get()) == 0 &&
                       ::ptsname_r(terminal.get(), name.data(), name.size()) == 0;
  const Descriptor far(is_made ? ::open(name.data(), kFlags) : -1);
  if (!far) return machine_error(concat("cannot make a terminal: ", last_error().message()));
  set_window(terminal, window);
  // So that erasing takes a whole character.
  if (termios mode{}; ::tcgetattr(far.get(), &mode) == 0) {
    mode.c_iflag |= IUTF8;
    ::tcsetattr(far.get(), TCSANOW, &mode);
  }
  STOKER_LET(pid, spawn(command, {far.get(), far.get(), far.get(), name.data()}));
  return NearEnds{pid, duplicate_of(terminal), duplicate_of(terminal), Descriptor(),
                  std::move(terminal)};
}

Result<NearEnds> spawn_on_pipes(const Command& command) {
  STOKER_LET(input, make_pipe());
  STOKER_LET(out, make_pipe());
  STOKER_LET(error, make_pipe());
  STOKER_LET(pid, spawn(command, {input.reader.get(), out.writer.get(), error.writer.get()}));
  return NearEnds{pid, std::move(input.writer), std::move(out.reader), std::move(error.reader),
                  Descriptor()};
}

class AttachedSession final : public AttachedProcess {
 public:
  AttachedSession(EventLoop& loop, NearEnds ends, Notifier& changed)
      : leader_(Reaper::of(loop).watch(ends.pid, changed)),
        input_(std::make_shared<NearEnd>(loop, std::move(ends.input), changed)),
        output_(std::make_shared<NearEnd>(loop, std::move(ends.output), changed)),
        error_(std::make_shared<NearEnd>(loop, std::move(ends.error), changed)),
        terminal_(std::move(ends.terminal)) {}

  [[nodiscard]] std::optional<int> exit_code() const override { return leader_->exit_code; }

  std::string read(Stream stream) override {
    return (stream == Stream::out ? output_ : error_)->read();
  }

  std::size_t write(std::string_view bytes) override { return input_->write(bytes); }
  void close_input() override { input_->close(); }

  void resize(WindowSize window) override {
    if (terminal_) set_window(terminal_, window);
  }

  void hang_up() override {
    for (const auto& end : {input_, output_, error_}) end->close();
    terminal_ = Descriptor();
    if (!exit_code()) ::killpg(leader_->pid, SIGHUP);
  }

  void kill() override {
    const auto is_ours = [&](const ProcStatus& child) { return child.session == leader_->pid; };
    for (const auto& process : own_subtrees(is_ours))
      static_cast<void>(send_signal(process.id, SIGKILL));  // The job's end sees to the rest.
  }

 private:
  std::shared_ptr<Reaper::Child> leader_;
  std::shared_ptr<NearEnd> input_;
  std::shared_ptr<NearEnd> output_;
  std::shared_ptr<NearEnd> error_;
  Descriptor terminal_;
};

}  // namespace

Result<std::unique_ptr<AttachedProcess>> AttachedProcess::start(EventLoop& loop,
                                                                const Command& command,
                                                                std::optional<WindowSize> window,
                                                                Notifier& changed) {
  Reaper::of(loop);
  STOKER_LET(ends, window ? spawn_on_terminal(command, *window) : spawn_on_pipes(command));
  return std::make_unique<AttachedSession>(loop, std::move(ends), changed);
}

}  // namespace stoker::platform
