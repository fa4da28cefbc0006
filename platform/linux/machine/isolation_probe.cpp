#include "platform/isolation_probe.hpp"

#include <fcntl.h>
#include <grp.h>
#include <sched.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>

#include "common/text/text.hpp"
#include "platform/files.hpp"
#include "platform/linux/machine/layers.hpp"
#include "platform/linux/machine/mount_calls.hpp"

namespace stoker::platform {
namespace {

// In the first process of a pid namespace: each kind of call that a machine is built with.
Result<> try_mounts(const Path& folder, const Identity& account, const Descriptor& user_namespace) {
  STOKER_TRY(enter_mount_namespace());
  STOKER_TRY(new_mount("proc", {}, MOUNT_ATTR_NOSUID | MOUNT_ATTR_NODEV | MOUNT_ATTR_NOEXEC));
  Layers layers(folder, account, user_namespace);
  STOKER_LET(place, layers.staging_place());
  if (user_namespace) {
    STOKER_LET(system, clone_mount("/", true));
    STOKER_TRY(map_ids(system, user_namespace));
  }
  STOKER_LET(root, layers.over({Mount::Kind::layer, "/", {user_namespace ? "/" : place}}));
  STOKER_LET(own, layers.scratch(false));
  STOKER_TRY(user_namespace ? map_ids(own, user_namespace)
                            : add_attributes(own, MOUNT_ATTR_RDONLY));
  STOKER_TRY(attach_mount(root, place));
  return pivot_into(root);
}

Result<Descriptor> enter_namespaces(IsolationLevel level, const Identity& account) {
  if (level == IsolationLevel::full) return IdMap(account).make_namespace();
  if (::geteuid() != account.user &&
      (::setgroups(0, nullptr) != 0 || ::setgid(account.group) != 0 || ::setuid(account.user) != 0))
    return call_error("become the job's account");
  STOKER_TRY(enter_own_user_namespace());
  return Descriptor();
}

// Writes a line, which is empty for success, and ends.
[[noreturn]] void try_level(IsolationLevel level, const Path& parent, const std::string& job_user,
                            int answer) {
  Path folder;
  const auto tried = [&]() -> Result<> {
    STOKER_LET(account, Identity::of(job_user));
    STOKER_LET(user_namespace, enter_namespaces(level, account));
    // Root makes nothing in a job user's folder.
    const bool is_beside = level == IsolationLevel::full && !job_user.empty();
    auto name = concat(parent.native(), is_beside ? ".probe-XXXXXX" : "/_probe-XXXXXX");
    if (::mkdtemp(name.data()) == nullptr) return call_error(concat("write to ", parent.native()));
    folder = name;
    if (::unshare(CLONE_NEWPID) != 0) return call_error("make a pid namespace");
    const pid_t first = ::fork();
    if (first < 0) return call_error("start a process");
    if (first == 0) return try_mounts(std::exchange(folder, {}), account, user_namespace);
    ::close(std::exchange(answer, -1));
    despite_signals([&] { return ::waitpid(first, nullptr, 0); });
    return success();
  }();
  static_cast<void>(write_all(answer, concat(tried ? "" : tried.error().message, "\n")));
  ::close(answer);
  if (!folder.empty()) static_cast<void>(remove_tree(folder));
  ::_exit(0);
}

std::string read_to_end(const Descriptor& pipe) {
  std::string text;
  std::array<char, 512> buffer{};
  for (ssize_t count = 0; (count = despite_signals([&] {
                             return ::read(pipe.get(), buffer.data(), buffer.size());
                           })) > 0;)
    text.append(buffer.data(), static_cast<std::size_t>(count));
  return text;
}

// Gives the line's text.
std::string objection_to(IsolationLevel level, const Path& folder, const std::string& job_user) {
  if (level == IsolationLevel::full && ::geteuid() != 0) return "stoker is not root";
  auto pipe = make_pipe();
  if (!pipe) return pipe.error().message;
  if (::fork() == 0) {
    ::close(STDOUT_FILENO);  // The caller's answer, whose end it waits for.
    try_level(level, folder, job_user, pipe->writer.get());
  }
  pipe->writer = Descriptor();
  const auto line = read_to_end(pipe->reader);
  return line.empty() ? "trying it ended the process" : std::string(trim(line));
}

// The answer is the level's digit, and why it is no higher.
[[noreturn]] void find_level(const Path& folder, const std::string& job_user, int answer) {
  ::dup2(answer, STDOUT_FILENO);
  ::closefrom(STDERR_FILENO + 1);
  ::dup2(Descriptor(::open("/dev/null", O_RDWR)).get(), STDERR_FILENO);
  FoundIsolation found;
  for (const auto level : {IsolationLevel::full, IsolationLevel::rootless}) {
    auto objection = objection_to(level, folder, job_user);
    if (objection.empty()) {
      found.level = level;
      break;
    }
    found.why_not_higher = std::move(objection);
  }
  static_cast<void>(
      write_all(STDOUT_FILENO, concat(static_cast<int>(found.level), found.why_not_higher)));
  ::close(STDOUT_FILENO);
  while (::wait(nullptr) > 0) {
  }
  ::_exit(0);
}

class ForkedProbe final : public IsolationProbe {
 public:
  ForkedProbe(const Path& folder, const std::string& job_user) {
    auto pipe = make_pipe();
    if (!pipe) return;
    child_ = ::fork();
    if (child_ == 0) find_level(folder, job_user, pipe->writer.get());
    answer_ = std::move(pipe->reader);
  }
  ForkedProbe(const ForkedProbe&) = delete;
  ForkedProbe& operator=(const ForkedProbe&) = delete;
  // It tidies up after it has answered. If a reaper has been quicker, this fails at once.
  ~ForkedProbe() override {
    if (child_ > 0) despite_signals([&] { return ::waitpid(child_, nullptr, 0); });
  }

  FoundIsolation result() override {
    const auto answer = read_to_end(answer_);
    if (answer.empty()) return {.why_not_higher = "no process could be started to try"};
    return {static_cast<IsolationLevel>(answer.front() - '0'), answer.substr(1)};
  }

 private:
  pid_t child_ = -1;
  Descriptor answer_;
};

}  // namespace

std::unique_ptr<IsolationProbe> IsolationProbe::start(const Path& folder,
                                                      const std::string& job_user) {
  return std::make_unique<ForkedProbe>(folder, job_user);
}

}  // namespace stoker::platform
