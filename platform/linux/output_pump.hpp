#pragma once

#include <utility>  // Boost 1.81's awaitable.hpp needs it first.

#include <array>
#include <boost/asio/posix/stream_descriptor.hpp>

#include "platform/linux/descriptor.hpp"
#include "platform/process.hpp"

namespace stoker::platform {

// Reads both pipes until they end. It keeps itself alive after the tree's owner has left, because
// a background process would be killed by writing to a closed pipe.
class OutputPump : public std::enable_shared_from_this<OutputPump> {
 public:
  OutputPump(EventLoop& loop, Descriptor out, Descriptor error, OutputHandler handler,
             Notifier& changed);

  void wait(Stream stream);
  // Only what is there now, or a busy writer could keep us here.
  void drain(Stream stream);
  // Neither the handler nor the notifier is used again.
  void discard();
  [[nodiscard]] bool closed() const { return !pipes_[0].is_open() && !pipes_[1].is_open(); }

 private:
  using Pipe = asio::posix::stream_descriptor;

  Pipe& pipe_of(Stream stream) { return pipes_.at(static_cast<std::size_t>(stream)); }
  std::size_t pump(Stream stream);

  std::array<Pipe, 2> pipes_;
  OutputHandler handler_;
  Notifier* changed_;
};

}  // namespace stoker::platform
