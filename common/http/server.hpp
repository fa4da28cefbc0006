#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include "common/async.hpp"
#include "common/http/message.hpp"
#include "common/result.hpp"

namespace stoker::http {

// A reply of unknown length. Its head goes out with the first write.
class ReplyStream {
 public:
  virtual ~ReplyStream() = default;
  // False once the client has gone.
  virtual Task<bool> write(std::string_view text) = 0;
  // For a handler that may have nothing to write for long: it can wake up and find that out.
  virtual void when_client_leaves(std::function<void()> wake) = 0;
};

class Handler {
 public:
  virtual ~Handler() = default;
  // Sees the request before its body is read, so that a stranger costs no memory.
  virtual std::optional<Response> refuse(const Request& head) = 0;
  // If the handler wrote to `stream`, only the status of its result counts: any but 200 breaks the
  // reply off, so that the client can tell that it is not whole.
  virtual Task<Response> handle(const Request& request, ReplyStream& stream) = 0;
};

// HTTP/1.1 on 127.0.0.1, one request a connection.
class Server {
 public:
  // Port 0 takes a free one. `reuse_address` is SO_REUSEADDR, which on Linux lets a restarted
  // server have its port back, and on Windows lets two share one.
  static Result<std::unique_ptr<Server>> listen(EventLoop& loop, std::uint16_t port,
                                                bool reuse_address, Handler& handler);
  virtual ~Server() = default;

  [[nodiscard]] virtual std::uint16_t port() const = 0;
  // Gives replies under way a moment to finish, then closes them. Await it before the server goes.
  virtual Task<> stop() = 0;
};

}  // namespace stoker::http
