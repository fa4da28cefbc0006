#pragma once

#include <span>

#include "common/async/stop_token.hpp"
#include "common/http/network_settings.hpp"
#include "common/http/trusted_roots.hpp"
#include "common/http/url.hpp"

namespace stoker::http {

// What TLS connections share. It is set up for the first of them.
class TlsContext {
 public:
  TlsContext(std::string ca_file, std::function<TrustedRoots()> system_roots);
  ~TlsContext();

 private:
  friend class Connection;
  struct State;
  std::unique_ptr<State> state_;
};

// A stream of bytes to a server. An error of Fault::server may pass if it is tried again.
class Connection {
 public:
  explicit Connection(EventLoop& loop);
  ~Connection();

  // Tries each of the host's addresses in turn.
  Task<Result<>> connect(const Url& server);
  // The certificate must lead to a trusted root and name `host`.
  Task<Result<>> start_tls(TlsContext& context, const std::string& host);

  // 0 at the end.
  Task<Result<std::size_t>> read_some(std::span<char> buffer);
  Task<Result<>> write(std::string_view bytes);

  // Closes the connection if that long passes before the next call of this. Zero is never.
  void limit_to(Duration limit);
  // Whatever is under way fails.
  void close();
  // For one that has lain idle: whether the server has neither closed it nor said anything.
  [[nodiscard]] bool looks_usable() const;

 private:
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace stoker::http
