#pragma once

#include "common/http/client.hpp"

namespace stoker::http {

// A WebSocket for sending text. What the server sends is dropped, but its pings are answered.
class WebSocket {
 public:
  // Takes the call's URL, headers, limit and stop. The limit then holds for each message.
  static Task<Result<std::unique_ptr<WebSocket>>> open(Client& client, const Call& call);
  virtual ~WebSocket() = default;

  virtual Task<Result<>> send(std::string_view text) = 0;
  // Await it before the object goes.
  virtual Task<> close() = 0;
};

}  // namespace stoker::http
