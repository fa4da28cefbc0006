#pragma once

#include <optional>

#include "common/text/text.hpp"
#include "platform/path.hpp"
#include "service/instance.hpp"

// Sets stoker up with systemd or the Windows service manager. Each of these is safe to repeat.
namespace stoker::service {

struct Status {
  enum class State : std::uint8_t { stopped, starting, running, stopping, failed };

  State state = State::stopped;
  bool starts_at_boot = false;
  std::int64_t pid = 0;
  Path directory;  // Empty if someone has rewritten the service beyond recognition.
  std::string account;
  std::string job_user;
  std::string detail;
};
// Nothing if it is not installed.
Result<std::optional<Status>> status_of(const Instance& instance);

Path default_directory(const Instance& instance);

struct Installation {
  Path executable;
  Path directory;
  std::string account;  // Empty for the default.
  std::optional<std::string> password;
  std::string job_user;  // Empty if jobs run as the daemon does.
};
// A failure undoes all that came before it. Gives what else the user should know.
Result<Strings> install(const Instance& instance, const Installation& wanted);

// Stops it first. The folder and the account stay.
Result<Strings> uninstall(const Instance& instance);

// These return when the daemon is serving, and when it has drained.
Result<> start(const Instance& instance);
Result<> stop(const Instance& instance);

}  // namespace stoker::service
