#include "agent/executor/container/relay.hpp"

#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/network_v4.hpp>
#include <boost/asio/ip/tcp.hpp>

#include "common/async/tcp_link.hpp"
#include "common/text/text.hpp"
#include "platform/private_network.hpp"

namespace stoker::executor::containers {
namespace {

using asio::ip::tcp;
using boost::system::error_code;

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
    const auto link = std::make_shared<TcpLink>(context);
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
  // The containers are not in the job's private network, if it has one.
  if (const auto socket = platform::socket_of_real_machine(); socket && !error)
    acceptor.assign(tcp::v4(), static_cast<tcp::acceptor::native_handle_type>(*socket), error);
  if (!error && !acceptor.is_open()) acceptor.open(tcp::v4(), error);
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
