#include "platform/linux/network/forwarder.hpp"

#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <boost/asio/ip/udp.hpp>
#include <boost/asio/steady_timer.hpp>
#include <list>

#include "common/async/tcp_link.hpp"

namespace stoker::platform::network {
namespace {

using asio::ip::tcp;
using asio::ip::udp;
using boost::system::error_code;

class StreamForwarder final : public Forwarder,
                              public std::enable_shared_from_this<StreamForwarder> {
 public:
  StreamForwarder(asio::io_context& context, const tcp::endpoint& place, Descriptor socket)
      : context_(context), acceptor_(context, place.protocol(), socket.release()), rest_(context) {}

  void close() override {
    error_code ignored;
    acceptor_.close(ignored);
  }

  void accept() {
    const auto link = std::make_shared<TcpLink>(context_);
    acceptor_.async_accept(link->caller(), [self = shared_from_this(), link](error_code error) {
      if (!self->acceptor_.is_open()) return;
      if (error) return self->accept_later();
      link->connect(link->caller().local_endpoint(error));
      self->accept();
    });
  }

 private:
  // For want of descriptors, most likely.
  void accept_later() {
    rest_.expires_after(std::chrono::milliseconds(100));
    rest_.async_wait([self = shared_from_this()](error_code /*error*/) { self->accept(); });
  }

  asio::io_context& context_;
  tcp::acceptor acceptor_;
  asio::steady_timer rest_;
};

// Each caller has a socket on the machine, which tells whose an answer is. What cannot be sent is
// dropped, as on any network.
class DatagramForwarder final : public Forwarder,
                                public std::enable_shared_from_this<DatagramForwarder> {
 public:
  DatagramForwarder(asio::io_context& context, const udp::endpoint& place, Descriptor socket)
      : place_(place), socket_(context, place.protocol(), socket.release()) {
    socket_.non_blocking(true, ignored_);
  }

  void close() override {
    socket_.close(ignored_);
    for (const auto& caller : callers_) caller->socket.close(ignored_);
  }

  void await_call() {
    socket_.async_wait(udp::socket::wait_read, [self = shared_from_this()](error_code error) {
      if (error) return;
      self->pass_on_call();
      self->await_call();
    });
  }

 private:
  static constexpr std::size_t kMostCallers = 256;
  struct Caller {
    udp::endpoint address;
    udp::socket socket;
  };

  static asio::mutable_buffer buffer() {
    static std::array<char, std::size_t{64} * 1024> bytes;
    return asio::buffer(bytes);
  }

  void pass_on_call() {
    error_code error;
    udp::endpoint from;
    const auto size = socket_.receive_from(buffer(), from, 0, error);
    if (!error) caller_at(from).socket.send(asio::buffer(buffer(), size), 0, ignored_);
  }

  // The one that has been silent for longest makes way.
  Caller& caller_at(const udp::endpoint& from) {
    const auto known =
        std::ranges::find_if(callers_, [&](const auto& caller) { return caller->address == from; });
    if (known != callers_.end()) {
      callers_.splice(callers_.begin(), callers_, known);
      return *callers_.front();
    }
    if (callers_.size() == kMostCallers) {
      callers_.back()->socket.close(ignored_);
      callers_.pop_back();
    }
    const auto caller = std::make_shared<Caller>(Caller{from, udp::socket(socket_.get_executor())});
    caller->socket.connect(place_, ignored_);
    caller->socket.non_blocking(true, ignored_);
    callers_.push_front(caller);
    await_answer(caller);
    return *caller;
  }

  void await_answer(const std::shared_ptr<Caller>& caller) {
    caller->socket.async_wait(
        udp::socket::wait_read, [self = shared_from_this(), caller](error_code error) {
          if (error) return;
          const auto size = caller->socket.receive(buffer(), 0, error);
          if (!error)
            self->socket_.send_to(asio::buffer(buffer(), size), caller->address, 0, error);
          self->await_answer(caller);
        });
  }

  udp::endpoint place_;
  udp::socket socket_;
  std::list<std::shared_ptr<Caller>> callers_;
  error_code ignored_;
};

}  // namespace

Descriptor Forwarder::socket_for(const Listener& listener) {
  const tcp::endpoint place(listener.address, listener.port);
  Descriptor socket(::socket(place.protocol().family(),
                             (listener.is_udp ? SOCK_DGRAM : SOCK_STREAM) | SOCK_CLOEXEC, 0));
  constexpr int kYes = 1;
  // For UDP it would take the port from a job that has it.
  if (!listener.is_udp) ::setsockopt(socket.get(), SOL_SOCKET, SO_REUSEADDR, &kYes, sizeof kYes);
  if (listener.address.is_v6())
    ::setsockopt(socket.get(), IPPROTO_IPV6, IPV6_V6ONLY, &kYes, sizeof kYes);
  if (::bind(socket.get(), place.data(), static_cast<socklen_t>(place.size())) != 0 ||
      (!listener.is_udp && ::listen(socket.get(), SOMAXCONN) != 0))
    return Descriptor();
  return socket;
}

std::shared_ptr<Forwarder> Forwarder::start(asio::io_context& context, const Listener& listener,
                                            Descriptor socket) {
  if (listener.is_udp) {
    auto forwarder = std::make_shared<DatagramForwarder>(
        context, udp::endpoint(listener.address, listener.port), std::move(socket));
    forwarder->await_call();
    return forwarder;
  }
  auto forwarder = std::make_shared<StreamForwarder>(
      context, tcp::endpoint(listener.address, listener.port), std::move(socket));
  forwarder->accept();
  return forwarder;
}

}  // namespace stoker::platform::network
