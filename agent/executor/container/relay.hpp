#pragma once

#include "common/async/task.hpp"
#include "common/result.hpp"

namespace stoker::executor::containers {

// Passes connections from a job's containers on to a port on this machine's loopback, which they
// cannot reach. It stops listening when it goes.
class Relay {
 public:
  struct Route {
    std::string gateway;  // This machine's address on the job's network.
    std::string subnet;   // Such as "172.18.0.0/16". Callers from other networks are turned away.
    std::string host;
    std::uint16_t port = 0;
  };

  static Result<std::unique_ptr<Relay>> open(EventLoop& loop, const Route& route);
  virtual ~Relay() = default;

  [[nodiscard]] virtual std::uint16_t port() const = 0;
};

}  // namespace stoker::executor::containers
