#pragma once

#include <cstdint>
#include <memory>

#include "common/async/task.hpp"
#include "common/http/message.hpp"
#include "common/result.hpp"

namespace stoker::http {

// The other end of a request whose head has arrived.
class Caller {
 public:
  virtual ~Caller() = default;

  // The next piece of the body, valid until the next call, and empty at its end. A body that is cut
  // short ends in an error.
  virtual Task<Result<std::string_view>> read() = 0;
  Task<Result<std::string>> read_all(std::size_t limit);

  // Both are false once the client has gone. Without begin(), the reply is text of unknown length,
  // and its head goes out with the first write.
  virtual Task<bool> begin(const Response& head, std::uint64_t length) = 0;
  virtual Task<bool> write(std::string_view bytes) = 0;
  // For a handler that may have nothing to write for long: it can wake up and find that out.
  virtual void when_client_leaves(std::function<void()> wake) = 0;
};

class Handler {
 public:
  virtual ~Handler() = default;
  // The body is read only if the handler asks, so a stranger costs no memory. If the handler wrote
  // to `caller`, only the status of its result counts: any but 200 breaks the reply off, so that
  // the client can tell that it is not whole.
  virtual Task<Response> handle(const Request& request, Caller& caller) = 0;
};

// HTTP/1.1, one request a connection.
class Server {
 public:
  struct Address {
    std::string host = "127.0.0.1";
    std::uint16_t port = 0;  // 0 takes a free one.
    // SO_REUSEADDR, which on Linux lets a restarted server have its port back, and on Windows lets
    // two share one.
    bool reuse = false;
    // One more takes the place of the one whose client has kept it waiting longest.
    std::size_t most_connections = SIZE_MAX;
  };

  static Result<std::unique_ptr<Server>> listen(EventLoop& loop, const Address& address,
                                                Handler& handler);
  virtual ~Server() = default;

  [[nodiscard]] virtual std::uint16_t port() const = 0;
  // Gives replies under way a moment to finish, then closes them. Await it before the server goes.
  virtual Task<> stop() = 0;
};

}  // namespace stoker::http
