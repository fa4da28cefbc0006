#include "service/linux/account.hpp"

#include <grp.h>
#include <pwd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "platform/files.hpp"
#include "platform/linux/descriptor.hpp"

namespace stoker::service {

std::optional<Account> find_account(const std::string& name) {
  const auto* entry = ::getpwnam(name.c_str());
  if (entry == nullptr) return std::nullopt;
  return Account{entry->pw_name, entry->pw_uid, entry->pw_gid};
}

std::error_code access_as(const Account& account, const Path& path, int mode) {
  const pid_t child = ::fork();
  if (child == 0) {
    const bool became = account.user == ::geteuid() ||
                        (::initgroups(account.name.c_str(), account.group) == 0 &&
                         ::setgid(account.group) == 0 && ::setuid(account.user) == 0);
    ::_exit(became && ::access(path.c_str(), mode) == 0 ? 0 : errno);
  }
  int status = 0;
  if (child < 0 || platform::despite_signals([&] { return ::waitpid(child, &status, 0); }) < 0)
    return platform::last_error();
  return {WIFEXITED(status) ? WEXITSTATUS(status) : EINTR, std::generic_category()};
}

Result<> give_to(const Account& account, const Path& path) {
  if (::lchown(path.c_str(), account.user, account.group) == 0) return success();
  return platform::file_error("change the owner of", path, platform::last_error());
}

}  // namespace stoker::service
