#pragma once

#include <functional>

#include "platform/socket_proxy.hpp"

namespace stoker::executor::fresh {

// Reads what a client sends to Docker's API on one connection, and gives the engine the real name
// of each path that is to be mounted. All else passes as it is. It guards against a mistake, and
// not against a job: whoever has the socket can do what the engine can. Pure.
class RequestFilter {
 public:
  // For an absolute path. An error refuses the request.
  using RealName = std::function<Result<std::string>(const std::string& path)>;

  explicit RequestFilter(RealName real_name) : real_name_(std::move(real_name)) {}

  platform::SocketProxy::Verdict feed(std::string_view bytes);

 private:
  // `opaque` is all that follows once the connection has stopped speaking HTTP/1.
  enum class Part : std::uint8_t { head, body, chunk_size, chunk, chunk_end, trailer, opaque };

  // Each is false if it needs more.
  bool advance();
  bool read_head();
  bool read_data();
  bool read_chunk_line();

  void pass(std::size_t size);
  void end_request();

  RealName real_name_;
  Part part_ = Part::head;
  std::string unread_;
  std::uint64_t left_ = 0;  // Of the body or chunk.
  bool upgrades_ = false;
  std::string held_head_;  // Of a request that may name paths. It lacks the body's length.
  std::string held_body_;
  platform::SocketProxy::Verdict verdict_;
};

}  // namespace stoker::executor::fresh
