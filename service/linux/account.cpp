#include "service/linux/account.hpp"

#include <grp.h>
#include <pwd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/text/text.hpp"
#include "platform/files.hpp"
#include "platform/linux/descriptor.hpp"

namespace stoker::service {

std::optional<Account> find_account(const std::string& name) {
  const auto* entry = ::getpwnam(name.c_str());
  if (entry == nullptr) return std::nullopt;
  return Account{entry->pw_name, entry->pw_uid, entry->pw_gid, entry->pw_dir};
}

Result<Account> existing_account(const std::string& name) {
  if (const auto account = find_account(name)) return *account;
  return input_error(concat("there is no account \"", name, '"'),
                     "Create it first, or leave it out to get a dedicated one.");
}

Path separate_home_of(const std::string& name) {
  return Path("/var/lib") / (name + "-home");
}

bool become(const Account& account) {
  return account.user == ::geteuid() ||
         (::initgroups(account.name.c_str(), account.group) == 0 && ::setgid(account.group) == 0 &&
          ::setuid(account.user) == 0);
}

// Not by the owner of /proc/PID, which is root for a process that may not be traced.
Result<std::optional<std::string>> process_of(const Account& account) {
  constexpr std::size_t kLargestStatus = 1'000'000;
  STOKER_LET(entries, platform::list_directory("/proc"));
  for (const auto& entry : entries) {
    const auto pid = entry.filename().string();
    if (!parse_integer(pid)) continue;
    const auto status = platform::read_file(entry / "status", kLargestStatus);
    if (status && contains(*status, concat("\nUid:\t", account.user, "\t")))
      return std::optional(pid);
  }
  return std::optional<std::string>();
}

std::error_code access_as(const Account& account, const Path& path, int mode) {
  const pid_t child = ::fork();
  if (child == 0) ::_exit(become(account) && ::access(path.c_str(), mode) == 0 ? 0 : errno);
  int status = 0;
  if (child < 0 || platform::despite_signals([&] { return ::waitpid(child, &status, 0); }) < 0)
    return platform::last_error();
  return {WIFEXITED(status) ? WEXITSTATUS(status) : EINTR, std::generic_category()};
}

Result<> make_folder_for(const Account& account, const Path& folder, UndoList& undo) {
  if (platform::path_exists(folder)) return success();
  undo.add_removal_if_new(folder);
  STOKER_TRY(platform::make_private_directory(folder));
  if (::lchown(folder.c_str(), account.user, account.group) == 0) return success();
  return platform::file_error("change the owner of", folder, platform::last_error());
}

}  // namespace stoker::service
