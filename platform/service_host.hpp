#pragma once

#include <string_view>

#include "common/log.hpp"
#include "common/time.hpp"
#include "platform/path.hpp"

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
  // Ends this daemon at once, for a new one: by becoming that program, or by telling the service
  // manager that it has stopped. It returns only if it fails.
  [[nodiscard]] virtual bool can_make_way() const { return false; }
  virtual Result<> make_way(const Path& /*program*/, const Strings& /*arguments*/) {
    return internal_error("this host cannot make way");
  }
  // A record of the daemon's own log. Any thread may call this.
  virtual void show(log::Level level, std::string_view message);
};

}  // namespace stoker::platform
