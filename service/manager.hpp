#pragma once

#include <optional>
#include <vector>

#include "common/ordered_map.hpp"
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
  Path executable;  // Only on Windows.
};
// Nothing if it is not installed.
Result<std::optional<Status>> status_of(const Instance& instance);

Path default_directory(const Instance& instance);

// What it takes to part a daemon's files from those of its jobs.
struct FolderLayout {
  std::vector<Path> daemons_files;  // In the runner's folder, at any depth.
  Path work_folder;                 // With a job user.
  Path former_work_folder;          // Without one.
};

struct Installation {
  Path executable;
  Path directory;
  // With neither this nor a job user, a service stays as it is, and a new one under systemd runs
  // as root with jobs as "stoker".
  std::string account;
  std::optional<std::string> password;
  std::string job_user;                // With an account, empty if jobs run as the daemon does.
  std::optional<FolderLayout> layout;  // Without it, a folder of the job user's is refused.
};
// A failure undoes all that came before it. Gives what else the user should know.
Result<Strings> install(const Instance& instance, const Installation& wanted);

// Stops it first. The folder and the account stay.
Result<Strings> uninstall(const Instance& instance);

// These return when the daemon is serving, and when it has drained.
Result<> start(const Instance& instance);
Result<> stop(const Instance& instance);

// Of the system's service in that folder. Empty if there is none, or it has none.
std::string job_user_in(const Path& directory);
// If this process is root, it becomes that account for good, and `environment` gets its home.
Result<> act_as(const std::string& job_user, StringMap& environment);

}  // namespace stoker::service
