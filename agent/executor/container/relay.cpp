#include "agent/executor/container/relay.hpp"

#include <array>
#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/network_v4.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/write.hpp>

#include "common/text/text.hpp"

namespace stoker::executor::containers {
namespace {

using asio::ip::tcp;
using boost::system::error_code;

constexpr std::size_t kBufferSize = std::size_t{64} * 1024;

// Lives for as long as either direction has something to wait for.
class Link : public std::enable_shared_from_this<Link> {
 public:
  explicit Link(asio::io_context& context) : ends_{tcp::socket(context), tcp::socket(context)} {}

  tcp::socket& caller() { return ends_[0]; }

  void connect(const tcp::endpoint& service) {
    ends_[1].async_connect(service, [self = shared_from_this()](error_code error) {
      if (error) return;
      for (std::size_t end = 0; end < 2; ++end) {
        self->ends_.at(end).set_option(tcp::no_delay(true), error);
        self->read_from(end);
      }
    });
  }

 private:
  void read_from(std::size_t end) {
    ends_.at(end).async_read_some(
        asio::buffer(buffers_.at(end)),
        [self = shared_from_this(), end](error_code error, std::size_t size) {
          if (!error) return self->pass_on(end, size);
          self->ends_.at(1 - end).shutdown(tcp::socket::shutdown_send, error);
        });
  }

  void pass_on(std::size_t from, std::size_t size) {
    asio::async_write(ends_.at(1 - from), asio::buffer(buffers_.at(from), size),
                      [self = shared_from_this(), from](error_code error, std::size_t /*size*/) {
                        if (!error) self->read_from(from);
                      });
  }

  std::array<tcp::socket, 2> ends_;
  std::array<std::array<char, kBufferSize>, 2> buffers_{};
};

struct Listener : std::enable_shared_from_this<Listener> {
  explicit Listener(asio::io_context& loop) : context(loop), acceptor(loop) {}

  // A rootless engine's containers call from this machine's own address.
  [[nodiscard]] bool admits(const tcp::socket& caller) const {
    error_code error;
    const auto from = caller.remote_endpoint(error).address();
    if (error || !from.is_v4()) return false;
    return from == caller.local_endpoint(error).address() ||
           asio::ip::network_v4(from.to_v4(), subnet.prefix_length()).network() == subnet.network();
  }

  void accept() {
    const auto link = std::make_shared<Link>(context);
    acceptor.async_accept(link->caller(), [self = shared_from_this(), link](error_code error) {
      if (error) return;
      if (self->admits(link->caller())) link->connect(self->service);
      self->accept();
    });
  }

  asio::io_context& context;
  tcp::acceptor acceptor;
  asio::ip::network_v4 subnet;
  tcp::endpoint service;
};

class OpenRelay final : public Relay {
 public:
  OpenRelay(std::shared_ptr<Listener> listener, std::uint16_t port)
      : listener_(std::move(listener)), port_(port) {}
  OpenRelay(const OpenRelay&) = delete;
  OpenRelay& operator=(const OpenRelay&) = delete;
  ~OpenRelay() override {
    error_code ignored;
    listener_->acceptor.close(ignored);
  }

  [[nodiscard]] std::uint16_t port() const override { return port_; }

 private:
  std::shared_ptr<Listener> listener_;
  std::uint16_t port_;
};

}  // namespace

Result<std::unique_ptr<Relay>> Relay::open(EventLoop& loop, const Route& route) {
  const auto listener = std::make_shared<Listener>(loop.context());
  auto& acceptor = listener->acceptor;
  error_code error;
  listener->service = {
      asio::ip::make_address(route.host == "localhost" ? "127.0.0.1" : route.host, error),
      route.port};
  if (!error) listener->subnet = asio::ip::make_network_v4(route.subnet, error);
  if (!error) acceptor.open(tcp::v4(), error);
  if (!error) {
    acceptor.bind({asio::ip::make_address_v4(route.gateway, error), 0}, error);
    // Podman makes the gateway only while a container runs, and without root never on this side.
    if (error) acceptor.bind({tcp::v4(), 0}, error);
  }
  if (!error) acceptor.listen(tcp::acceptor::max_listen_connections, error);
  if (error)
    return machine_error(concat("cannot listen for ", route.subnet, ": ", error.message()));
  listener->accept();
  return std::make_unique<OpenRelay>(listener, acceptor.local_endpoint(error).port());
}

}  // namespace stoker::executor::containers
