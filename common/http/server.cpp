#include "common/http/server.hpp"

#include <algorithm>
#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/write.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/core/tcp_stream.hpp>
#include <boost/beast/http/buffer_body.hpp>
#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/read.hpp>
#include <charconv>
#include <set>

#include "common/async/completion_token.hpp"
#include "common/async/task_group.hpp"

namespace stoker::http {
namespace {

namespace beast = boost::beast;
using asio::ip::tcp;
using boost::system::error_code;
using namespace std::chrono_literals;

constexpr std::size_t kReadSize = std::size_t{64} * 1024;
constexpr std::size_t kLargestPiece = 4 * kReadSize;
constexpr std::uint32_t kLargestHead = 32 * 1024;
constexpr Duration kLongestSilence = 30s;
constexpr Duration kClosingLimit = 3s;
constexpr Duration kAcceptRetry = 100ms;

// Heads are written by hand: Beast's serializer would double the time that this file compiles in.
std::string head_of(const Response& response, std::string_view framing) {
  const auto reason =
      beast::http::obsolete_reason(static_cast<beast::http::status>(response.status));
  auto head = concat("HTTP/1.1 ", response.status, " ", std::string(reason), "\r\n");
  if (!response.content_type.empty())
    head += concat("Content-Type: ", response.content_type, "\r\n");
  for (const auto& [name, value] : response.headers) head += concat(name, ": ", value, "\r\n");
  return concat(head, "Connection: close\r\n", framing, "\r\n\r\n");
}

class AcceptedConnection final : public Caller {
 public:
  explicit AcceptedConnection(tcp::socket socket) : stream_(std::move(socket)) {
    parser_.header_limit(kLargestHead);
    parser_.body_limit(UINT64_MAX);  // The handler decides how much it reads.
  }

  Task<> serve(Handler& handler) {
    error_code error;
    stream_.expires_after(kLongestSilence);
    waiting_since_ = Clock::now();
    while (!error && !parser_.is_header_done())
      co_await beast::http::async_read_some(stream_, buffer_, parser_, into(error));
    waiting_since_ = kNever;
    Response response{kBadRequest, "text/plain", error.message()};
    if (!error) {
      const auto& message = parser_.get();
      Request request{std::string(message.method_string()), std::string(message.target())};
      for (const auto& field : message)
        request.headers.set(std::string(field.name_string()), std::string(field.value()));
      awaits_go_ahead_ = equals_ignoring_case(request.headers.get("Expect"), "100-continue");
      response = co_await handler.handle(request, *this);
    }
    co_await finish(response);
    if (!parser_.is_done()) co_await linger();
  }

  Task<Result<std::string_view>> read() override {
    if (parser_.is_done()) co_return std::string_view();
    if (std::exchange(awaits_go_ahead_, false)) co_await send("HTTP/1.1 100 Continue\r\n\r\n");
    piece_.resize(
        std::min<std::uint64_t>(parser_.content_length().value_or(kLargestPiece), kLargestPiece));
    buffer_.reserve(std::min(piece_.size(), kReadSize));  // Beast reads as much as there is room.
    auto& room = parser_.get().body();
    room.data = piece_.data();
    room.size = piece_.size();
    while (room.size > 0 && !parser_.is_done()) {
      error_code error;
      stream_.expires_after(kLongestSilence);
      waiting_since_ = Clock::now();
      co_await beast::http::async_read_some(stream_, buffer_, parser_, into(error));
      waiting_since_ = kNever;
      if (error && error != beast::http::error::need_buffer)
        co_return input_error(concat("the request's body is not whole: ", error.message()));
    }
    co_return std::string_view(piece_.data(), piece_.size() - room.size);
  }

  Task<bool> begin(const Response& head, std::uint64_t length) override {
    framing_ = Framing::length;
    const auto bytes = head_of(head, concat("Content-Length: ", length));
    co_return co_await send(bytes);
  }

  Task<bool> write(std::string_view text) override {
    if (framing_ == Framing::length) co_return co_await send(text);
    std::string bytes;
    if (std::exchange(framing_, Framing::chunks) == Framing::undecided)
      bytes =
          head_of({kOk, "text/plain; charset=utf-8", "", {{"X-Content-Type-Options", "nosniff"}}},
                  "Transfer-Encoding: chunked");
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
  // For its client. kNever while it is the handler's turn.
  [[nodiscard]] Deadline waiting_since() const { return waiting_since_; }

 private:
  enum class Framing : std::uint8_t { undecided, length, chunks };

  Task<bool> send(std::string_view bytes) {
    if (*abandoned_ || bytes.empty()) co_return !*abandoned_;
    error_code error;
    waiting_since_ = Clock::now();
    co_await asio::async_write(stream_.socket(), asio::buffer(bytes), into(error));
    waiting_since_ = kNever;
    co_return !error;
  }

  Task<> finish(const Response& response) {
    if (framing_ == Framing::undecided) {
      const auto bytes =
          head_of(response, concat("Content-Length: ", response.body.size())) + response.body;
      co_await send(bytes);
    } else if (framing_ == Framing::chunks && response.status == kOk) {
      co_await send("0\r\n\r\n");
    }
  }

  // Closing with bytes unread resets the connection, and the client would never see the refusal.
  Task<> linger() {
    error_code error;
    stream_.socket().shutdown(tcp::socket::shutdown_send, error);
    piece_.resize(kReadSize);
    stream_.expires_after(kClosingLimit);
    waiting_since_ = Clock::now();
    while (!error) co_await stream_.async_read_some(asio::buffer(piece_), into(error));
  }

  beast::tcp_stream stream_;
  beast::flat_buffer buffer_;
  beast::http::request_parser<beast::http::buffer_body> parser_;
  std::string piece_;
  bool awaits_go_ahead_ = false;
  Deadline waiting_since_ = kNever;
  Framing framing_ = Framing::undecided;
  std::shared_ptr<bool> abandoned_ = std::make_shared<bool>(false);
};

class TcpServer final : public Server {
 public:
  TcpServer(EventLoop& loop, tcp::acceptor acceptor, Handler& handler, std::size_t most_connections)
      : acceptor_(std::move(acceptor)),
        handler_(handler),
        most_connections_(most_connections),
        tasks_(loop) {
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
      Notifier pause;
      if (!error) {
        while (acceptor_.is_open() && connections_.size() >= most_connections_ && !drop_slowest())
          co_await pause.wait(after(kAcceptRetry));
        if (acceptor_.is_open()) tasks_.spawn(serve(std::move(socket)));
      } else if (acceptor_.is_open()) {
        // Out of descriptors, most likely. Trying at once would spin.
        co_await pause.wait(after(kAcceptRetry));
      }
    }
  }

  // False if none is waiting for its client.
  bool drop_slowest() {
    const auto slowest =
        std::ranges::min_element(connections_, {}, &AcceptedConnection::waiting_since);
    if (slowest == connections_.end() || (*slowest)->waiting_since() == kNever) return false;
    (*slowest)->close();
    connections_.erase(slowest);
    return true;
  }

  Task<> serve(tcp::socket socket) {
    AcceptedConnection connection(std::move(socket));
    connections_.insert(&connection);
    co_await connection.serve(handler_);
    connections_.erase(&connection);
  }

  tcp::acceptor acceptor_;
  Handler& handler_;
  std::size_t most_connections_;
  TaskGroup tasks_;
  std::set<AcceptedConnection*> connections_;
};

}  // namespace

Task<Result<std::string>> Caller::read_all(std::size_t limit) {
  std::string body;
  while (true) {
    STOKER_CO_LET(piece, co_await read());
    if (piece.empty()) co_return body;
    if (body.size() + piece.size() > limit)
      co_return input_error(concat("the request is larger than ", limit, " bytes"));
    body += piece;
  }
}

Result<std::unique_ptr<Server>> Server::listen(EventLoop& loop, const Address& address,
                                               Handler& handler) {
  try {
    tcp::acceptor acceptor(loop.context(), {asio::ip::make_address(address.host), address.port},
                           address.reuse);
    return std::make_unique<TcpServer>(loop, std::move(acceptor), handler,
                                       address.most_connections);
  } catch (const boost::system::system_error& failure) {
    return machine_error(concat("cannot listen on ", address.host, ":", address.port, ": ",
                                failure.code().message()));
  }
}

}  // namespace stoker::http
