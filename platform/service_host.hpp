#pragma once

#include <string_view>

#include "common/log.hpp"
#include "common/time.hpp"

namespace stoker::platform {

// Whatever started a daemon and wants to hear from it. This class stands for a terminal; those in
// service/ stand for systemd and the Windows service manager.
class ServiceHost {
 public:
  enum class Phase : std::uint8_t { serving, stopping };

  virtual ~ServiceHost() = default;

  // The first call says that the daemon is ready.
  virtual void report(Phase /*phase*/, std::string_view /*status*/) {}
  // How soon report() is wanted again though nothing has changed, or zero.
  [[nodiscard]] virtual Duration heartbeat_interval() const { return {}; }
  // A record of the daemon's own log. Any thread may call this.
  virtual void show(log::Level level, std::string_view message);
};

}  // namespace stoker::platform
