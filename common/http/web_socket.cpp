#include "common/http/web_socket.hpp"

#include <boost/asio/co_spawn.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/beast/core/buffers_to_string.hpp>
#include <boost/beast/websocket/stream.hpp>

#include "common/async/completion_token.hpp"
#include "common/async/task_group.hpp"
#include "common/http/connection.hpp"

namespace stoker::http {
namespace {

namespace beast = boost::beast;
using beast::error_code;
using namespace std::chrono_literals;

constexpr Duration kFarewellLimit = 1s;

// A Connection as a stream of Asio's, so that Beast's templates are built once, not for TCP and
// TLS.
class Stream {
 public:
  using executor_type = asio::io_context::executor_type;  // NOLINT(readability-identifier-naming)

  explicit Stream(EventLoop& loop) : connection(loop), executor_(loop.context().get_executor()) {}

  Connection connection;
  std::optional<Error> failure;

  [[nodiscard]] executor_type get_executor() const { return executor_; }

  template <class Buffers, class Handler>
  void async_read_some(const Buffers& buffers, Handler&& handler) {
    start(read(beast::buffers_front(buffers)), std::forward<Handler>(handler));
  }

  template <class Buffers, class Handler>
  void async_write_some(const Buffers& buffers, Handler&& handler) {
    start(write(beast::buffers_to_string(buffers)), std::forward<Handler>(handler));
  }

 private:
  template <class Handler>
  void start(Task<std::size_t> task, Handler&& handler) {
    const auto kept = std::make_shared<std::decay_t<Handler>>(std::forward<Handler>(handler));
    spawn(std::move(task), [this, kept](const std::exception_ptr& bug, std::size_t count) {
      if (bug) std::rethrow_exception(bug);
      (*kept)(failure ? error_code(asio::error::eof) : error_code(), count);
    });
  }

  void spawn(Task<std::size_t> task, std::function<void(std::exception_ptr, std::size_t)> done) {
    asio::co_spawn(executor_, std::move(task), std::move(done));
  }

  Task<std::size_t> read(asio::mutable_buffer room) {
    if (room.size() == 0) co_return 0;
    const auto count =
        co_await connection.read_some({static_cast<char*>(room.data()), room.size()});
    if (count && *count > 0) co_return *count;
    failure = count ? server_error("the server closed the connection") : count.error();
    co_return 0;
  }

  Task<std::size_t> write(std::string bytes) {
    const auto written = co_await connection.write(bytes);
    if (!written) failure = written.error();
    co_return written ? bytes.size() : 0;
  }

  executor_type executor_;
};

// Beast finds these two by their arguments.
[[maybe_unused]] void beast_close_socket(Stream& stream) {
  stream.connection.close();
}

template <class Handler>
void async_teardown(beast::role_type /*role*/, Stream& stream, Handler&& handler) {
  stream.connection.close();
  asio::post(stream.get_executor(),
             beast::bind_front_handler(std::forward<Handler>(handler), error_code()));
}

class BeastSocket final : public WebSocket {
 public:
  BeastSocket(EventLoop& loop, const Call& call)
      : socket_(loop),
        limit_(call.limit),
        hook_(call.stop, [this] { connection().close(); }),
        reader_(loop) {}

  Task<Result<>> open(Client& client, const Call& call) {
    STOKER_CO_LET(url, Url::parse(call.url));
    connection().limit_to(limit_);
    STOKER_CO_TRY(co_await client.open_tunnel(connection(), url));
    socket_.auto_fragment(false);
    socket_.set_option(beast::websocket::stream_base::decorator(
        [headers = call.headers](beast::websocket::request_type& request) {
          for (const auto& [name, value] : headers) request.set(name, value);
        }));
    const auto host = url.authority();
    error_code error;
    co_await socket_.async_handshake(host, url.target, into(error));
    STOKER_CO_TRY(outcome(error));
    reader_.spawn(read());
    co_return success();
  }

  Task<Result<>> send(std::string_view text) override {
    connection().limit_to(limit_);
    error_code error;
    co_await socket_.async_write(asio::buffer(text), into(error));
    co_return outcome(error);
  }

  Task<> close() override {
    connection().limit_to(kFarewellLimit);
    error_code ignored;
    const beast::websocket::close_reason reason(beast::websocket::close_code::normal);
    if (socket_.is_open()) co_await socket_.async_close(reason, into(ignored));
    connection().close();
    co_await reader_.join();
  }

 private:
  Connection& connection() { return socket_.next_layer().connection; }

  Result<> outcome(const error_code& error) {
    connection().limit_to({});
    if (!error) return success();
    return socket_.next_layer().failure.value_or(server_error(error.message()));
  }

  // Beast answers pings only while it reads.
  Task<> read() {
    std::array<char, 256> dropped{};
    for (error_code error; !error;)
      co_await socket_.async_read_some(asio::buffer(dropped), into(error));
  }

  beast::websocket::stream<Stream, false> socket_;
  Duration limit_;
  StopCallback hook_;
  TaskGroup reader_;
};

}  // namespace

Task<Result<std::unique_ptr<WebSocket>>> WebSocket::open(Client& client, const Call& call) {
  auto socket = std::make_unique<BeastSocket>(client.loop(), call);
  STOKER_CO_TRY(co_await socket->open(client, call));
  co_return std::unique_ptr<WebSocket>(std::move(socket));
}

}  // namespace stoker::http
