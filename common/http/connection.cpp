#include "common/http/connection.hpp"

#include <algorithm>
#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/ssl.hpp>
#include <boost/asio/ssl/impl/src.hpp>  // Its non-template code. No other file uses it.
#include <boost/asio/steady_timer.hpp>

#include "common/async/completion_token.hpp"
#include "common/async/off_loop.hpp"

namespace stoker::http {
namespace {

using namespace std::chrono_literals;
using asio::ip::tcp;
using boost::system::error_code;

// An address that swallows packets, as IPv6 often does where it is half set up, must leave time
// for the next one.
constexpr Duration kTimeoutWithOneOfSeveral = 4s;

void trust(SSL_CTX* context, const TrustedRoots& roots) {
  if (!roots.hashed_folder.empty())
    SSL_CTX_load_verify_dir(context, roots.hashed_folder.string().c_str());
  if (!roots.bundle.empty()) SSL_CTX_load_verify_file(context, roots.bundle.string().c_str());
  ERR_clear_error();
}

Error certificate_error(long verdict, const std::string& host) {
  const auto error = machine_error(
      concat("the certificate of ", host, " is refused: ", X509_verify_cert_error_string(verdict)));
  if (verdict == X509_V_ERR_HOSTNAME_MISMATCH || verdict == X509_V_ERR_IP_ADDRESS_MISMATCH)
    return error.advising("Use the name that the certificate is for, and check the proxy and DNS.");
  if (verdict == X509_V_ERR_CERT_HAS_EXPIRED || verdict == X509_V_ERR_CERT_NOT_YET_VALID) {
    return error.advising(concat("Check this machine's clock, which says ",
                                 timestamp_now().substr(0, 19), " UTC, or renew the certificate."));
  }
  return error.advising(
      "If a private authority or a proxy issued it, name that root in the setting ca_file. "
      "Otherwise install the system's root certificates.");
}

Strings chain_sent_in(const SSL* session) {
  Strings chain;
  auto* sent = SSL_get_peer_cert_chain(session);
  for (int i = 0; i < sk_X509_num(sent); ++i) {
    unsigned char* der = nullptr;
    const int size = i2d_X509(sk_X509_value(sent, i), &der);
    chain.emplace_back(der, der + std::max(size, 0));
    OPENSSL_free(der);
  }
  return chain;
}

// For a handshake that was let through whatever the certificate. OpenSSL has then had only the
// roots of ca_file, and the system judges what those do not vouch for.
Task<Result<>> verify_with_system(const SSL* session, const std::string& host, bool is_address,
                                  const decltype(TrustedRoots::verify)& verify) {
  X509* own = SSL_get0_peer_certificate(session);
  if (own == nullptr) co_return machine_error(concat(host, " has sent no certificate"));
  const auto verdict = SSL_get_verify_result(session);
  if (verdict == X509_V_OK) co_return success();
  if (is_address && X509_check_ip_asc(own, host.c_str(), 0) != 1)
    co_return certificate_error(X509_V_ERR_IP_ADDRESS_MISMATCH, host);
  if (!is_address && X509_check_host(own, host.data(), host.size(),
                                     X509_CHECK_FLAG_NO_PARTIAL_WILDCARDS, nullptr) != 1)
    co_return certificate_error(X509_V_ERR_HOSTNAME_MISMATCH, host);
  if (X509_cmp_current_time(X509_get0_notAfter(own)) < 0)
    co_return certificate_error(X509_V_ERR_CERT_HAS_EXPIRED, host);
  if (X509_cmp_current_time(X509_get0_notBefore(own)) > 0)
    co_return certificate_error(X509_V_ERR_CERT_NOT_YET_VALID, host);
  const auto chain = chain_sent_in(session);
  const auto name = is_address ? std::string() : host;
  const auto judged = co_await off_loop([&] { return verify(chain, name); });
  if (judged) co_return success();
  co_return judged.error()
      .during(concat("the certificate of ", host, " is refused"))
      .advising(
          "If a private authority or a proxy issued it, name that root in the setting ca_file.");
}

}  // namespace

struct TlsContext::State {
  std::string ca_file;
  std::function<TrustedRoots()> system_roots;
  std::optional<asio::ssl::context> context;
  decltype(TrustedRoots::verify) verify;

  Result<> prepare() {
    if (context) return success();
    asio::ssl::context made(asio::ssl::context::tls_client);
    SSL_CTX_set_min_proto_version(made.native_handle(), TLS1_2_VERSION);
    const auto roots = system_roots();
    verify = roots.verify;
    // The system may go to the network, which must not happen inside a handshake on the loop.
    made.set_verify_mode(verify ? asio::ssl::verify_none : asio::ssl::verify_peer);
    if (!verify) trust(made.native_handle(), roots);
    if (!ca_file.empty() && SSL_CTX_load_verify_file(made.native_handle(), ca_file.c_str()) != 1)
      return input_error(concat("ca_file: ", ca_file, " holds no certificate"),
                         "It must be in PEM form.");
    context = std::move(made);
    return success();
  }
};

TlsContext::TlsContext(std::string ca_file, std::function<TrustedRoots()> system_roots)
    : state_(std::make_unique<State>(State{std::move(ca_file), std::move(system_roots)})) {}

TlsContext::~TlsContext() = default;

struct Connection::State : std::enable_shared_from_this<State> {
  explicit State(asio::io_context& context) : socket(context), timer(context) {}

  void close(std::string why) {
    if (closed_because.empty()) closed_because = std::move(why);
    error_code ignored;
    static_cast<void>(socket.close(ignored));
    changed.notify();
  }

  [[nodiscard]] Error failure(const error_code& error) const {
    return server_error(closed_because.empty() ? error.message() : closed_because);
  }

  // For the calls that closing the socket does not end, or that we stop waiting for.
  Task<error_code> wait_for(std::shared_ptr<std::optional<error_code>> outcome, Deadline deadline) {
    while (!*outcome && closed_because.empty() && Clock::now() < deadline)
      co_await changed.wait(deadline);
    co_return outcome->value_or(asio::error::timed_out);
  }

  Task<Result<std::vector<tcp::endpoint>>> resolve(const Url& server) {
    error_code is_name;
    if (const auto address = asio::ip::make_address(server.host, is_name); !is_name)
      co_return std::vector<tcp::endpoint>(1, tcp::endpoint(address, server.port));
    const auto outcome = std::make_shared<std::optional<error_code>>();
    const auto found = std::make_shared<std::vector<tcp::endpoint>>();
    tcp::resolver resolver(socket.get_executor());
    resolver.async_resolve(
        server.host, std::to_string(server.port), tcp::resolver::numeric_service,
        [self = shared_from_this(), outcome, found](error_code error, const auto& results) {
          *outcome = error;
          found->assign(results.begin(), results.end());
          self->changed.notify();
        });
    const auto error = co_await wait_for(outcome, kNever);
    if (error) co_return failure(error).during(concat("cannot find ", server.host));
    co_return *found;
  }

  Task<error_code> connect(tcp::endpoint address, Deadline deadline) {
    const auto outcome = std::make_shared<std::optional<error_code>>();
    error_code ignored;
    static_cast<void>(socket.close(ignored));
    socket.async_connect(address, [self = shared_from_this(), outcome](error_code error) {
      *outcome = error;
      self->changed.notify();
    });
    return wait_for(outcome, deadline);
  }

  tcp::socket socket;
  std::optional<asio::ssl::stream<tcp::socket&>> tls;
  asio::steady_timer timer;
  std::string closed_because;
  Notifier changed;
};

Connection::Connection(EventLoop& loop) : state_(std::make_shared<State>(loop.context())) {}

Connection::~Connection() {
  close();
}

Task<Result<>> Connection::connect(const Url& server) {
  STOKER_CO_LET(addresses, co_await state_->resolve(server));
  error_code error = asio::error::host_not_found;
  for (const auto& address : addresses) {
    if (!state_->closed_because.empty()) break;
    const auto deadline = &address == &addresses.back() ? kNever : after(kTimeoutWithOneOfSeveral);
    error = co_await state_->connect(address, deadline);
    if (error) continue;
    static_cast<void>(state_->socket.set_option(tcp::no_delay(true), error));
    static_cast<void>(state_->socket.non_blocking(true, error));
    co_return success();
  }
  co_return state_->failure(error).during(concat("cannot connect to ", server.host_and_port()));
}

Task<Result<>> Connection::start_tls(TlsContext& context, const std::string& host) {
  STOKER_CO_TRY(context.state_->prepare());
  auto& tls = state_->tls.emplace(state_->socket, *context.state_->context);
  SSL* session = tls.native_handle();
  const bool is_address = X509_VERIFY_PARAM_set1_ip_asc(SSL_get0_param(session), host.c_str()) == 1;
  if (!is_address) {
    auto name = host;
    SSL_ctrl(session, SSL_CTRL_SET_TLSEXT_HOSTNAME, TLSEXT_NAMETYPE_host_name, name.data());
    SSL_set_hostflags(session, X509_CHECK_FLAG_NO_PARTIAL_WILDCARDS);
    if (X509_VERIFY_PARAM_set1_host(SSL_get0_param(session), host.data(), host.size()) != 1)
      co_return machine_error(concat("cannot check certificates for ", host));
  }
  error_code error;
  co_await tls.async_handshake(asio::ssl::stream_base::client, into(error));
  const auto& verify = context.state_->verify;
  if (!error && verify) co_return co_await verify_with_system(session, host, is_address, verify);
  if (!error) co_return success();
  if (const auto verdict = SSL_get_verify_result(session); !verify && verdict != X509_V_OK)
    co_return certificate_error(verdict, host);
  co_return state_->failure(error).during(concat("TLS with ", host, " failed"));
}

Task<Result<std::size_t>> Connection::read_some(std::span<char> buffer) {
  const auto room = asio::buffer(buffer.data(), buffer.size());
  error_code error;
  std::size_t count = 0;
  if (state_->tls) {
    count = co_await state_->tls->async_read_some(room, into(error));
  } else {
    count = co_await state_->socket.async_read_some(room, into(error));
  }
  // Many servers end TLS by just closing. HTTP's own framing tells whether a reply is whole.
  if (!error || error == asio::error::eof || error == asio::ssl::error::stream_truncated)
    co_return count;
  co_return state_->failure(error);
}

Task<Result<>> Connection::write(std::string_view bytes) {
  error_code error;
  while (!bytes.empty() && !error) {
    std::size_t count = 0;
    if (state_->tls) {
      count = co_await state_->tls->async_write_some(asio::buffer(bytes), into(error));
    } else {
      count = co_await state_->socket.async_write_some(asio::buffer(bytes), into(error));
    }
    bytes.remove_prefix(count);
  }
  if (error) co_return state_->failure(error);
  co_return success();
}

void Connection::limit_to(Duration limit) {
  state_->timer.expires_at(deadline_for(limit));
  if (limit == Duration::zero()) return;
  state_->timer.async_wait([weak = std::weak_ptr(state_), limit](error_code) {
    const auto state = weak.lock();
    if (state && state->timer.expiry() <= Clock::now())
      state->close(concat("no answer within ", format_duration(limit)));
  });
}

void Connection::close() {
  state_->close("it was stopped");
}

bool Connection::looks_usable() const {
  char byte = 0;
  error_code error;
  state_->socket.receive(asio::buffer(&byte, 1), tcp::socket::message_peek, error);
  return error == asio::error::would_block;
}

}  // namespace stoker::http
