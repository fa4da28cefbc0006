#include "service/host.hpp"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include <array>
#include <cstdlib>

#include "platform/console.hpp"
#include "platform/files.hpp"
#include "platform/linux/descriptor.hpp"
#include "platform/linux/spawn.hpp"
#include "platform/system.hpp"

namespace stoker::service {
namespace {

// A job must not be able to speak for the daemon, nor take itself for a service.
std::string take_variable(const char* name) {
  const char* value = std::getenv(name);
  std::string text = value != nullptr ? value : "";
  ::unsetenv(name);
  return text;
}

bool is_standard_error(std::string_view device_and_inode) {
  struct stat stream{};
  return ::fstat(STDERR_FILENO, &stream) == 0 &&
         device_and_inode == concat(stream.st_dev, ":", stream.st_ino);
}

// sd_notify(3) is a datagram of NAME=value lines, so it takes no library.
class Systemd final : public platform::ServiceHost {
 public:
  Systemd() {
    const auto watched = take_variable("WATCHDOG_PID");
    const std::chrono::microseconds limit(
        parse_integer(take_variable("WATCHDOG_USEC")).value_or(0));
    if (watched.empty() || watched == concat(::getpid()))
      heartbeat_ = std::chrono::ceil<Duration>(limit / 2);
  }

  void report(Phase phase, std::string_view status) override {
    sockaddr_un address{.sun_family = AF_UNIX};
    if (address_.empty() || address_.size() > sizeof(address.sun_path)) return;
    address_.copy(address.sun_path, address_.size());
    if (address_.starts_with('@')) address.sun_path[0] = '\0';
    const auto message = concat(phase == Phase::serving ? "READY=1" : "READY=1\nSTOPPING=1",
                                "\nWATCHDOG=1\nSTATUS=", replace_all(status, "\n", " "));
    const platform::Descriptor socket(::socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0));
    ::sendto(socket.get(), message.data(), message.size(), MSG_NOSIGNAL,
             reinterpret_cast<const sockaddr*>(&address),
             static_cast<socklen_t>(offsetof(sockaddr_un, sun_path) + address_.size()));
  }

  [[nodiscard]] Duration heartbeat_interval() const override { return heartbeat_; }

  [[nodiscard]] bool can_make_way() const override { return true; }

  // The process stays the same, so systemd need not know, and workers stay its children.
  Result<> make_way(const Path& program, const Strings& arguments) override {
    STOKER_LET(descriptors, platform::list_directory("/proc/self/fd"));
    for (const auto& entry : descriptors) {
      const auto number = static_cast<int>(parse_integer(entry.filename().string()).value_or(0));
      if (number > STDERR_FILENO)
        ::fcntl(number, F_SETFD, FD_CLOEXEC);  // Asio's sockets lack that.
    }
    Strings words{program.string()};
    words.insert(words.end(), arguments.begin(), arguments.end());
    ::execve(program.c_str(), platform::null_terminated(words).data(),
             platform::null_terminated(first_variables_).data());
    return platform::file_error("run", program, platform::last_error());
  }

  // The journal keeps the time itself, and takes a line's priority from its start.
  void show(log::Level level, std::string_view message) override {
    if (!logs_to_journal_) return ServiceHost::show(level, message);
    constexpr std::array kPriorities{"<7>", "<6>", "<4>", "<3>"};
    const auto* priority = kPriorities.at(static_cast<std::size_t>(level));
    platform::write_error(
        concat(priority, replace_all(message, "\n", concat("\n", priority)), "\n"));
  }

 private:
  Strings first_variables_ = platform::assignments_of(platform::environment());
  std::string address_ = take_variable("NOTIFY_SOCKET");
  bool logs_to_journal_ = is_standard_error(take_variable("JOURNAL_STREAM"));
  Duration heartbeat_{};
};

}  // namespace

Result<> run_hosted(std::string_view /*service_name*/, const Daemon& daemon) {
  Systemd host;
  return daemon(host);
}

}  // namespace stoker::service
