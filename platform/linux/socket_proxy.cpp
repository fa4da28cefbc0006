#include "platform/socket_proxy.hpp"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include <array>
#include <boost/asio/io_context.hpp>
#include <boost/asio/local/stream_protocol.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/write.hpp>

#include "common/text/text.hpp"
#include "platform/files.hpp"
#include "platform/linux/descriptor.hpp"

namespace stoker::platform {
namespace {

using UnixStream = asio::local::stream_protocol;
using SocketError = boost::system::error_code;

// Lives for as long as either direction has something to wait for.
class ProxiedCall : public std::enable_shared_from_this<ProxiedCall> {
 public:
  ProxiedCall(UnixStream::socket caller, SocketProxy::Filter filter)
      : caller_(std::move(caller)), other_(caller_.get_executor()), filter_(std::move(filter)) {}

  void connect(const UnixStream::endpoint& other) {
    other_.async_connect(other, [self = shared_from_this()](SocketError error) {
      if (error) return;
      self->read_caller();
      self->read_other();
    });
  }

 private:
  using Buffer = std::array<char, std::size_t{64} * 1024>;

  // The end of the caller's input is news too, and an answer may still follow it.
  void read_caller() {
    caller_.async_read_some(asio::buffer(asked_),
                            [self = shared_from_this()](SocketError error, std::size_t size) {
                              if (!error) return self->judge(size);
                              self->other_.shutdown(UnixStream::socket::shutdown_send, error);
                            });
  }

  void judge(std::size_t size) {
    verdict_ = filter_({asked_.data(), size});
    asio::async_write(other_, asio::buffer(verdict_.passed),
                      [self = shared_from_this()](SocketError error, std::size_t /*size*/) {
                        if (error) return;
                        self->verdict_.refusal.empty() ? self->read_caller() : self->refuse();
                      });
  }

  void refuse() {
    asio::async_write(caller_, asio::buffer(verdict_.refusal),
                      [self = shared_from_this()](SocketError /*error*/, std::size_t /*size*/) {
                        self->hang_up();
                      });
  }

  void read_other() {
    other_.async_read_some(asio::buffer(answered_),
                           [self = shared_from_this()](SocketError error, std::size_t size) {
                             if (!error) return self->answer(size);
                             self->caller_.shutdown(UnixStream::socket::shutdown_send, error);
                           });
  }

  void answer(std::size_t size) {
    asio::async_write(caller_, asio::buffer(answered_, size),
                      [self = shared_from_this()](SocketError error, std::size_t /*size*/) {
                        error ? self->hang_up() : self->read_other();
                      });
  }

  void hang_up() {
    SocketError ignored;
    caller_.close(ignored);
    other_.close(ignored);
  }

  UnixStream::socket caller_;
  UnixStream::socket other_;
  SocketProxy::Filter filter_;
  SocketProxy::Verdict verdict_;
  Buffer asked_{};
  Buffer answered_{};
};

struct ProxyListener : std::enable_shared_from_this<ProxyListener> {
  ProxyListener(asio::io_context& context, Descriptor socket)
      : acceptor(context, UnixStream(), socket.release()), pause(context) {}

  void accept() {
    acceptor.async_accept([self = shared_from_this()](SocketError error,
                                                      UnixStream::socket caller) {
      if (error) return self->accept_later();
      std::make_shared<ProxiedCall>(std::move(caller), self->make_filter())->connect(self->other);
      self->accept();
    });
  }

  // As when descriptors have run out.
  void accept_later() {
    pause.expires_after(std::chrono::milliseconds(100));
    pause.async_wait([self = shared_from_this()](SocketError /*error*/) { self->accept(); });
  }

  UnixStream::acceptor acceptor;
  asio::steady_timer pause;
  UnixStream::endpoint other;
  std::function<SocketProxy::Filter()> make_filter;
};

class ListeningProxy final : public SocketProxy {
 public:
  explicit ListeningProxy(Descriptor socket) : socket_(std::move(socket)) {}

  void serve(EventLoop& loop, const Path& other, std::function<Filter()> make_filter) override {
    const auto listener = std::make_shared<ProxyListener>(loop.context(), std::move(socket_));
    listener->other = UnixStream::endpoint(other.native());
    listener->make_filter = std::move(make_filter);
    listener->accept();
  }

 private:
  Descriptor socket_;
};

}  // namespace

Result<std::shared_ptr<SocketProxy>> SocketProxy::listen(const Path& file) {
  // A socket's address holds only about a hundred bytes.
  const Descriptor folder(::open(file.parent_path().c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC));
  const UnixStream::endpoint address(
      concat("/proc/self/fd/", folder.get(), "/", file.filename().native()));
  Descriptor socket(::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  if (!folder || !socket ||
      ::bind(socket.get(), address.data(), static_cast<socklen_t>(address.size())) != 0 ||
      ::chmod(file.c_str(), 0666) != 0 || ::listen(socket.get(), SOMAXCONN) != 0)
    return file_error("listen at", file, last_error());
  return std::shared_ptr<SocketProxy>(std::make_shared<ListeningProxy>(std::move(socket)));
}

}  // namespace stoker::platform
