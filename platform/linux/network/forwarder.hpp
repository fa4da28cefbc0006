#pragma once

#include <boost/asio/io_context.hpp>
#include <memory>

#include "platform/linux/descriptor.hpp"
#include "platform/linux/network/listeners.hpp"

namespace stoker::platform::network {

// Listens in a job's network, and passes what comes on to the same address on the real machine.
class Forwarder {
 public:
  // To be called in the job's network. Invalid if it lacks that address, or the job has the port.
  static Descriptor socket_for(const Listener& listener);
  // To be called in the machine's.
  static std::shared_ptr<Forwarder> start(boost::asio::io_context& context,
                                          const Listener& listener, Descriptor socket);
  virtual ~Forwarder() = default;

  // Connections that have been made go on.
  virtual void close() = 0;
};

}  // namespace stoker::platform::network
