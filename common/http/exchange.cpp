#include "common/http/exchange.hpp"

#include <boost/beast/http/basic_parser.hpp>
#include <limits>

#include "common/gzip.hpp"

namespace stoker::http {
namespace {

namespace beast = boost::beast;
using beast::error_code;

constexpr std::size_t kReplyReadSize = std::size_t{16} * 1024;
constexpr std::uint32_t kLargestReplyHead = 64 * 1024;
constexpr std::size_t kLargestBody = std::size_t{64} * 1024 * 1024;

// Beast's parser alone, fed by hand: its stream algorithms take ten times as long to compile.
class ReplyParser final : public beast::http::basic_parser<false> {
 public:
  ReplyParser(const Call& call, Expect expect) : call_(call) {
    header_limit(kLargestReplyHead);
    body_limit(std::numeric_limits<std::uint64_t>::max());
    skip(expect == Expect::head_only || call.method == "HEAD");
  }

  Reply reply;

  // Removes what it has used from `pending`.
  Result<> consume(std::string& pending) {
    error_code error;
    std::size_t used = 0;
    while (!error && outcome_ && !is_done() && used < pending.size())
      used += put(asio::buffer(pending) + used, error);
    pending.erase(0, used);
    if (error && error != beast::http::error::need_more)
      return server_error(concat("the reply is not HTTP: ", error.message()));
    if (pending.size() > kLargestReplyHead)
      return server_error("the reply is not HTTP: a line has no end");
    return outcome_;
  }

  Result<> end_of_stream() {
    error_code error;
    if (is_header_done()) put_eof(error);
    if (is_header_done() && !error) return outcome_;
    return server_error("the connection was closed before the reply was complete");
  }

  [[nodiscard]] bool streams() const { return call_.sink && is_header_done() && reply.ok(); }

 private:
  Result<> deliver(std::string_view bytes) {
    if (streams()) return call_.sink(bytes);
    reply.body += bytes;
    return reply.body.size() <= kLargestBody ? success() : server_error("the reply is over 64 MiB");
  }

  std::size_t on_body_impl(beast::string_view body, error_code& /*error*/) override {
    const std::string_view bytes(body.data(), body.size());
    if (!gunzip_ && equals_ignoring_case(reply.headers.get("Content-Encoding"), "gzip"))
      gunzip_.emplace();
    if (outcome_)
      outcome_ = gunzip_ ? gunzip_->feed(bytes, std::bind_front(&ReplyParser::deliver, this))
                         : deliver(bytes);
    return body.size();
  }
  std::size_t on_chunk_body_impl(std::uint64_t /*left*/, beast::string_view body,
                                 error_code& error) override {
    return on_body_impl(body, error);
  }
  void on_response_impl(int status, beast::string_view /*reason*/, int /*version*/,
                        error_code& /*error*/) override {
    reply.status = status;
  }
  void on_field_impl(beast::http::field /*known*/, beast::string_view name,
                     beast::string_view value, error_code& /*error*/) override {
    reply.headers.set({name.data(), name.size()}, std::string(value));
  }
  void on_finish_impl(error_code& /*error*/) override {
    if (gunzip_ && outcome_) outcome_ = gunzip_->finish();
  }

  // NOLINTBEGIN(readability-named-parameter): Beast requires these, and we have no use for them.
  void on_request_impl(beast::http::verb, beast::string_view, beast::string_view, int,
                       error_code&) override {}
  void on_header_impl(error_code&) override {}
  void on_body_init_impl(const boost::optional<std::uint64_t>&, error_code&) override {}
  void on_chunk_header_impl(std::uint64_t, beast::string_view, error_code&) override {}
  // NOLINTEND(readability-named-parameter)

  const Call& call_;
  std::optional<Gunzip> gunzip_;
  Result<> outcome_;
};

}  // namespace

Result<std::string> request_head(std::string_view method, std::string_view target,
                                 const StringMap& headers) {
  auto head = concat(method, " ", target, " HTTP/1.1\r\n");
  for (const auto& [name, value] : headers) {
    if (value.find_first_of("\r\n") != std::string::npos)
      return input_error(concat("the header ", name, " would hold a line ending"));
    head += concat(name, ": ", value, "\r\n");
  }
  return head + "\r\n";
}

Task<Result<Received>> read_reply(Connection& connection, const Call& call, Expect expect,
                                  bool& anything_came) {
  std::string pending;
  std::string buffer(kReplyReadSize, '\0');
  auto parser = std::make_unique<ReplyParser>(call, expect);
  while (true) {
    STOKER_CO_TRY(parser->consume(pending));
    if (parser->is_done() && parser->reply.status >= kOk) break;
    if (parser->is_done()) {  // 100 Continue or the like. The real reply follows.
      parser = std::make_unique<ReplyParser>(call, expect);
      continue;
    }
    if (parser->streams()) connection.limit_to(call.longest_silence);
    STOKER_CO_LET(count, co_await connection.read_some(buffer));
    if (count == 0) {
      STOKER_CO_TRY(parser->end_of_stream());
      co_return Received{std::move(parser->reply)};
    }
    anything_came = true;
    pending.append(buffer, 0, count);
  }
  co_return Received{std::move(parser->reply), parser->keep_alive() && pending.empty()};
}

}  // namespace stoker::http
