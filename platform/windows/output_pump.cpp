#include "platform/windows/output_pump.hpp"

#include <algorithm>
#include <array>
#include <boost/asio/io_context.hpp>
#include <boost/asio/windows/overlapped_ptr.hpp>
#include <boost/asio/windows/stream_handle.hpp>

namespace stoker::platform {
namespace {

using asio::windows::stream_handle;

constexpr DWORD kReadSize = 64 * 1024;

// Bytes stay in the pipe until they are passed on: a read of no bytes says when there are some. Had
// a read of standard output been waiting with a buffer, standard error could overtake it.
class Pump final : public OutputPump, public std::enable_shared_from_this<Pump> {
 public:
  Pump(EventLoop& loop, Handle out, Handle error, OutputHandler handler, Notifier& changed)
      : context_(loop.context()),
        pipes_{stream_handle(context_, out.release()), stream_handle(context_, error.release())},
        handler_(std::move(handler)),
        changed_(&changed) {}

  void wait(Stream stream) {
    asio::windows::overlapped_ptr read(
        context_, [self = shared_from_this(), stream](boost::system::error_code, std::size_t) {
          self->pump(stream);
          if (self->pipe_of(stream).is_open()) self->wait(stream);
        });
    static char nothing = 0;
    if (::ReadFile(pipe_of(stream).native_handle(), &nothing, 0, nullptr, read.get()) ||
        ::GetLastError() == ERROR_IO_PENDING) {
      read.release();
    } else {
      read.complete({}, 0);
    }
  }

  void drain() override {
    drain(Stream::out);
    drain(Stream::error);
  }

  void discard() override {
    handler_ = nullptr;
    changed_ = nullptr;
  }

  [[nodiscard]] bool closed() const override {
    return !pipes_[0].is_open() && !pipes_[1].is_open();
  }

 private:
  stream_handle& pipe_of(Stream stream) { return pipes_.at(static_cast<std::size_t>(stream)); }

  // Closes a pipe that has ended.
  DWORD pending_in(Stream stream) {
    auto& pipe = pipe_of(stream);
    DWORD pending = 0;
    if (pipe.is_open() &&
        !::PeekNamedPipe(pipe.native_handle(), nullptr, 0, nullptr, &pending, nullptr)) {
      pipe.close();
      if (changed_ != nullptr) changed_->notify();
    }
    return pending;
  }

  // Only what is there now, or a busy writer could keep us here.
  void drain(Stream stream) {
    for (auto pending = pending_in(stream); pending > 0;) {
      const auto count = pump(stream);
      pending = count == 0 ? 0 : pending - std::min(pending, count);
    }
  }

  DWORD pump(Stream stream) {
    // One thread runs all pumps and no handler keeps the bytes, so they can share buffers.
    static std::array<std::array<char, kReadSize>, 2> buffers;
    auto& buffer = buffers.at(static_cast<std::size_t>(stream));
    const auto wanted = std::min(pending_in(stream), kReadSize);
    if (wanted == 0) return 0;

    // With the lowest bit of its event set, a read is not reported to the loop.
    OVERLAPPED read{};
    read.hEvent = reinterpret_cast<HANDLE>(reinterpret_cast<std::uintptr_t>(done_.get()) | 1);
    HANDLE pipe = pipe_of(stream).native_handle();
    DWORD count = 0;
    if (::ReadFile(pipe, buffer.data(), wanted, nullptr, &read) ||
        ::GetLastError() == ERROR_IO_PENDING)
      ::GetOverlappedResult(pipe, &read, &count, TRUE);
    if (stream == Stream::error) drain(Stream::out);
    if (handler_) handler_(stream, {buffer.data(), count});
    return count;
  }

  asio::io_context& context_;
  std::array<stream_handle, 2> pipes_;
  Handle done_{::CreateEventW(nullptr, TRUE, FALSE, nullptr)};
  OutputHandler handler_;
  Notifier* changed_;
};

}  // namespace

std::shared_ptr<OutputPump> OutputPump::start(EventLoop& loop, Handle out, Handle error,
                                              OutputHandler handler, Notifier& changed) {
  auto pump =
      std::make_shared<Pump>(loop, std::move(out), std::move(error), std::move(handler), changed);
  pump->wait(Stream::out);
  pump->wait(Stream::error);
  return pump;
}

}  // namespace stoker::platform
