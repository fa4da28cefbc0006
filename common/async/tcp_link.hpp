#pragma once

#include <array>
#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/write.hpp>
#include <memory>

#include "common/async/task.hpp"

namespace stoker {

// Copies between a caller and a service. It lives for as long as either direction has something to
// wait for.
class TcpLink : public std::enable_shared_from_this<TcpLink> {
 public:
  using Socket = asio::ip::tcp::socket;

  explicit TcpLink(asio::io_context& context) : ends_{Socket(context), Socket(context)} {}

  Socket& caller() { return ends_[0]; }

  void connect(const asio::ip::tcp::endpoint& service) {
    ends_[1].async_connect(service, [self = shared_from_this()](ErrorCode error) {
      if (error) return;
      for (std::size_t end = 0; end < 2; ++end) {
        self->ends_.at(end).set_option(asio::ip::tcp::no_delay(true), error);
        self->read_from(end);
      }
    });
  }

 private:
  using ErrorCode = boost::system::error_code;
  static constexpr std::size_t kBufferSize = std::size_t{64} * 1024;

  void read_from(std::size_t end) {
    ends_.at(end).async_read_some(
        asio::buffer(buffers_.at(end)),
        [self = shared_from_this(), end](ErrorCode error, std::size_t size) {
          if (!error) return self->pass_on(end, size);
          if (error != asio::error::eof) return self->reset();
          self->ends_.at(1 - end).shutdown(Socket::shutdown_send, error);
        });
  }

  void pass_on(std::size_t from, std::size_t size) {
    asio::async_write(ends_.at(1 - from), asio::buffer(buffers_.at(from), size),
                      [self = shared_from_this(), from](ErrorCode error, std::size_t /*size*/) {
                        if (!error) self->read_from(from);
                      });
  }

  // An end that is still sending would else wait for ever.
  void reset() {
    ErrorCode ignored;
    for (auto& end : ends_) end.close(ignored);
  }

  std::array<Socket, 2> ends_;
  std::array<std::array<char, kBufferSize>, 2> buffers_{};
};

}  // namespace stoker
