#include "common/http/server.hpp"

#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/write.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/core/tcp_stream.hpp>
#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/read.hpp>
#include <boost/beast/http/string_body.hpp>
#include <charconv>
#include <set>

#include "common/completion_token.hpp"

namespace stoker::http {
namespace {

namespace beast = boost::beast;
using asio::ip::tcp;
using boost::system::error_code;
using namespace std::chrono_literals;

constexpr std::uint64_t kLargestBody = std::uint64_t{64} * 1024 * 1024;
constexpr Duration kRequestLimit = 30s;
constexpr Duration kClosingLimit = 3s;
constexpr Duration kAcceptRetry = 100ms;

// Heads are written by hand: Beast's serializer would double the time that this file compiles in.
std::string head_of(int status, std::string_view content_type, std::string_view framing) {
  const auto reason = beast::http::obsolete_reason(static_cast<beast::http::status>(status));
  return concat("HTTP/1.1 ", status, " ", std::string(reason), "\r\nContent-Type: ", content_type,
                "\r\nConnection: close\r\n", framing, "\r\n\r\n");
}

class Connection final : public ReplyStream {
 public:
  explicit Connection(tcp::socket socket) : stream_(std::move(socket)) {}

  Task<> serve(Handler& handler) {
    beast::flat_buffer buffer;
    beast::http::request_parser<beast::http::string_body> parser;
    parser.body_limit(kLargestBody);
    stream_.expires_after(kRequestLimit);
    error_code error;
    Request request;
    std::optional<Response> refusal;
    while (!error && !refusal && !parser.is_done()) {
      co_await beast::http::async_read_some(stream_, buffer, parser, into(error));
      if (error || !parser.is_header_done() || !request.method.empty()) continue;
      request.method = std::string(parser.get().method_string());
      request.target = std::string(parser.get().target());
      for (const auto& field : parser.get()) {
        request.headers.set(std::string(field.name_string()), std::string(field.value()));
      }
      refusal = handler.refuse(request);
    }
    if (error) {
      const int status = error == beast::http::error::body_limit ? kPayloadTooLarge : kBadRequest;
      refusal = Response{status, "text/plain", error.message()};
    }
    if (refusal) co_return co_await finish(*refusal);

    request.body = std::move(parser.get().body());
    const auto response = co_await handler.handle(request, *this);
    co_await finish(response);
  }

  Task<bool> write(std::string_view text) override {
    std::string bytes;
    if (!std::exchange(streaming_, true)) {
      bytes = head_of(kOk, "text/plain; charset=utf-8", "Transfer-Encoding: chunked");
    }
    if (!text.empty()) {
      std::array<char, 16> size{};
      bytes.append(size.data(), std::to_chars(size.data(), &size.back(), text.size(), 16).ptr);
      bytes.append("\r\n").append(text).append("\r\n");
    }
    co_return co_await send(bytes);
  }

  // The request has been read, so the socket becomes readable only by closing.
  void when_client_leaves(std::function<void()> wake) override {
    stream_.socket().async_wait(tcp::socket::wait_read, [weak = std::weak_ptr(abandoned_),
                                                         wake = std::move(wake)](error_code) {
      if (const auto abandoned = weak.lock()) {
        *abandoned = true;
        wake();
      }
    });
  }

  void close() { stream_.close(); }

 private:
  Task<bool> send(std::string_view bytes) {
    if (*abandoned_ || bytes.empty()) co_return !*abandoned_;
    error_code error;
    co_await asio::async_write(stream_.socket(), asio::buffer(bytes), into(error));
    co_return !error;
  }

  Task<> finish(const Response& response) {
    if (!streaming_) {
      const auto length = concat("Content-Length: ", response.body.size());
      const auto bytes = head_of(response.status, response.content_type, length) + response.body;
      co_await send(bytes);
    } else if (response.status == kOk) {
      co_await send("0\r\n\r\n");
    }
  }

  beast::tcp_stream stream_;
  bool streaming_ = false;
  std::shared_ptr<bool> abandoned_ = std::make_shared<bool>(false);
};

class LoopbackServer final : public Server {
 public:
  LoopbackServer(EventLoop& loop, tcp::acceptor acceptor, Handler& handler)
      : acceptor_(std::move(acceptor)), handler_(handler), tasks_(loop) {
    tasks_.spawn(accept());
  }

  [[nodiscard]] std::uint16_t port() const override { return acceptor_.local_endpoint().port(); }

  Task<> stop() override {
    acceptor_.close();
    co_await tasks_.join(after(kClosingLimit));
    for (auto* connection : connections_) connection->close();
    co_await tasks_.join();
  }

 private:
  Task<> accept() {
    while (acceptor_.is_open()) {
      error_code error;
      tcp::socket socket(acceptor_.get_executor());
      co_await acceptor_.async_accept(socket, into(error));
      if (!error) {
        tasks_.spawn(serve(std::move(socket)));
      } else if (acceptor_.is_open()) {
        Notifier pause;  // Out of descriptors, most likely. Trying at once would spin.
        co_await pause.wait(after(kAcceptRetry));
      }
    }
  }

  Task<> serve(tcp::socket socket) {
    Connection connection(std::move(socket));
    connections_.insert(&connection);
    co_await connection.serve(handler_);
    connections_.erase(&connection);
  }

  tcp::acceptor acceptor_;
  Handler& handler_;
  TaskGroup tasks_;
  std::set<Connection*> connections_;
};

}  // namespace

Result<std::unique_ptr<Server>> Server::listen(EventLoop& loop, std::uint16_t port,
                                               bool reuse_address, Handler& handler) {
  try {
    tcp::acceptor acceptor(loop.context(), {asio::ip::address_v4::loopback(), port}, reuse_address);
    return std::make_unique<LoopbackServer>(loop, std::move(acceptor), handler);
  } catch (const boost::system::system_error& failure) {
    return machine_error(
        concat("cannot listen on 127.0.0.1:", port, ": ", failure.code().message()));
  }
}

}  // namespace stoker::http
