#include "common/http/client.hpp"

#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/redirect_error.hpp>
#include <boost/asio/use_awaitable.hpp>
#include <boost/asio/write.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/core/tcp_stream.hpp>
#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/read.hpp>
#include <boost/beast/http/string_body.hpp>
#include <limits>

namespace stoker::http {
namespace {

namespace beast = boost::beast;
using namespace std::chrono_literals;

constexpr Duration kExchangeLimit = 60s;
constexpr std::size_t kReadSize = std::size_t{64} * 1024;

std::string serialize(const Request& request, std::uint16_t port) {
  auto bytes = concat(request.method, " ", request.target, " HTTP/1.1\r\nHost: 127.0.0.1:", port,
                      "\r\nContent-Length: ", request.body.size(), "\r\n");
  for (const auto& [name, value] : request.headers) bytes += concat(name, ": ", value, "\r\n");
  return bytes.append("\r\n").append(request.body);
}

}  // namespace

Task<Result<Response>> send_to_loopback(std::uint16_t port, const Request& request,
                                        const BodySink& sink) {
  boost::system::error_code error;
  auto token = asio::redirect_error(asio::use_awaitable, error);
  beast::tcp_stream stream(co_await asio::this_coro::executor);
  stream.expires_after(kExchangeLimit);
  const asio::ip::tcp::endpoint server(asio::ip::address_v4::loopback(), port);
  co_await stream.async_connect(server, token);
  const auto bytes = serialize(request, port);
  if (!error) co_await asio::async_write(stream, asio::buffer(bytes), token);

  beast::flat_buffer buffer;
  buffer.reserve(kReadSize);
  beast::http::response_parser<beast::http::string_body> parser;
  parser.body_limit(std::numeric_limits<std::uint64_t>::max());
  auto& reply = parser.get();
  while (!error && !parser.is_done()) {
    co_await beast::http::async_read_some(stream, buffer, parser, token);
    if (!sink || !parser.is_header_done() || reply.result_int() != kOk) continue;
    stream.expires_never();
    STOKER_CO_TRY(sink(reply.body()));
    reply.body().clear();
  }
  if (error == beast::http::error::partial_message || error == beast::http::error::end_of_stream) {
    co_return server_error("the connection was closed before the reply was complete");
  }
  if (error) co_return server_error(error.message());
  co_return Response{static_cast<int>(reply.result_int()),
                     std::string(reply[beast::http::field::content_type]), std::move(reply.body())};
}

}  // namespace stoker::http
