#include "platform/job_user.hpp"

#include <fcntl.h>
#include <grp.h>
#include <pwd.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>
#include <algorithm>
#include <filesystem>

#include "common/text/text.hpp"
#include "platform/disk_room.hpp"
#include "platform/files.hpp"
#include "platform/linux/descriptor.hpp"
#include "platform/system.hpp"

namespace stoker::platform {
namespace {

// Valid until the next call.
Result<const passwd*> account_named(const std::string& name) {
  const passwd* account = ::getpwnam(name.c_str());
  if (account == nullptr)
    return input_error(concat("there is no account \"", name, '"'),
                       concat("Make it with \"useradd --system --create-home ", name, "\"."));
  if (account->pw_uid == 0)
    return input_error(concat(name, " is root"), "Name an account without privileges.");
  return account;
}

// The bits of S_IRWXO that the account has for that file.
mode_t rights_of(const passwd& account, const struct stat& status) {
  constexpr int kMostGroups = 1024;
  std::vector<gid_t> groups(kMostGroups);
  int count = kMostGroups;
  ::getgrouplist(account.pw_name, account.pw_gid, groups.data(), &count);
  groups.resize(static_cast<std::size_t>(std::min(count, kMostGroups)));
  if (status.st_uid == account.pw_uid) return S_IRWXO;  // It can give itself any.
  return (std::ranges::count(groups, status.st_gid) > 0 ? status.st_mode >> 3 : status.st_mode) &
         S_IRWXO;
}

// Whoever can change a folder above it can put their own in its place.
Result<> check_out_of_reach(const Path& path, const passwd& account) {
  for (auto part = path; part.has_relative_path(); part = part.parent_path()) {
    struct stat status{};
    if (::stat(part.c_str(), &status) != 0 || (rights_of(account, status) & S_IWOTH) == 0) continue;
    if (status.st_uid == account.pw_uid || (status.st_mode & S_ISVTX) == 0)
      return input_error(concat("jobs could replace ", path.string(), ", or what is in it"),
                         concat("Keep it out of ", part.string(), "."));
  }
  return success();
}

Result<> check_way_into(const Path& work_folder, const passwd& account) {
  for (auto part = work_folder.parent_path(); part.has_relative_path(); part = part.parent_path()) {
    if (struct stat status{};
        ::stat(part.c_str(), &status) == 0 && (rights_of(account, status) & S_IXOTH) == 0)
      return input_error(concat(std::string(account.pw_name), " cannot enter ", part.string()),
                         "Name a work_dir outside it.");
  }
  return success();
}

}  // namespace

Result<Path> check_job_user(const std::string& name, const Path& runner_folder,
                            const Path& work_folder) {
  if (::geteuid() != 0)
    return input_error("only root can run jobs as another account",
                       "Set the service up with \"stoker service install --job-user NAME\".");
  STOKER_LET(account, account_named(name));
  struct stat status{};
  if (::stat(runner_folder.c_str(), &status) == 0 &&
      (status.st_uid != 0 || (status.st_mode & (S_IRWXG | S_IRWXO)) != 0)) {
    return input_error(
        concat(runner_folder.string(), " is not root's alone"),
        concat("Stop the service, and run \"stoker service install --job-user ", name, "\"."));
  }
  if (::lstat(work_folder.c_str(), &status) == 0 && status.st_uid != account->pw_uid) {
    return input_error(concat(work_folder.string(), " does not belong to ", name),
                       concat("Run \"chown -hR ", name, ": ", work_folder.string(), "\"."));
  }
  STOKER_LET(program, own_executable());
  for (const auto& path : {runner_folder, work_folder.parent_path(), program})
    STOKER_TRY(check_out_of_reach(path, *account));
  STOKER_TRY(check_way_into(work_folder, *account));
  return Path(account->pw_dir);
}

Result<> make_work_folder_for(const std::string& name, const Path& work_folder) {
  if (path_exists(work_folder)) return success();
  STOKER_LET(account, account_named(name));
  STOKER_TRY(make_private_directory(work_folder));
  if (::lchown(work_folder.c_str(), account->pw_uid, account->pw_gid) == 0) return success();
  return file_error("change the owner of", work_folder, last_error());
}

bool is_closed_to(const std::string& job_user, const Path& folder) {
  constexpr mode_t kNeeded = S_IWOTH | S_IXOTH;
  const auto account = account_named(job_user);
  struct stat status{};
  if (!account || ::stat(folder.c_str(), &status) != 0) return false;
  if (status.st_uid == (*account)->pw_uid) return ((status.st_mode >> 6) & kNeeded) != kNeeded;
  // An access list may give what the mode does not.
  return (rights_of(**account, status) & kNeeded) != kNeeded &&
         ::getxattr(folder.c_str(), "system.posix_acl_access", nullptr, 0) <= 0;
}

Result<> become_job_user(const std::string& name) {
  STOKER_LET(files, list_directory("."));
  for (const auto& file : files) {
    if (is_file(file)) STOKER_TRY(let_worker_read(file));
  }
  STOKER_LET(account, account_named(name));
  const auto user = account->pw_uid;
  const auto group = account->pw_gid;
  if (::chmod(".", 0711) != 0 || ::initgroups(name.c_str(), group) != 0 || ::setgid(group) != 0 ||
      ::setuid(user) != 0 || ::prctl(PR_SET_DUMPABLE, 0) != 0) {
    return machine_error(concat("cannot become ", name, ": ", last_error().message()));
  }
  return success();
}

Result<> as_job_user(const std::string& name, const std::function<Result<>()>& work) {
  if (name.empty()) return work();
  STOKER_LET(account, account_named(name));
  const auto user = account->pw_uid;
  const auto group = account->pw_gid;
  const bool acts =
      ::initgroups(name.c_str(), group) == 0 && ::setegid(group) == 0 && ::seteuid(user) == 0;
  auto outcome =
      acts ? work() : machine_error(concat("cannot act as ", name, ": ", last_error().message()));
  if (::seteuid(0) == 0 && ::setegid(0) == 0) return outcome;
  return machine_error(concat("cannot be root again: ", last_error().message()));
}

Result<Path> keep_readable(const Path& folder) {
  namespace fs = std::filesystem;
  std::error_code error;
  const auto open_up = [&](const fs::directory_entry& entry) {
    if (entry.is_symlink(error)) return;
    const auto search = entry.is_directory(error) ? fs::perms::others_exec : fs::perms::none;
    fs::permissions(entry.path(), fs::perms::others_read | search, fs::perm_options::add, error);
  };
  open_up(fs::directory_entry(folder, error));
  for (fs::recursive_directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error))
    open_up(*entry);
  // It stays open for as long as the process lives.
  const int descriptor = ::open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (descriptor < 0) return file_error("open", folder, last_error());
  return Path(concat("/proc/self/fd/", descriptor));
}

Result<> let_worker_read(const Path& file) {
  if (::chmod(file.c_str(), 0644) == 0) return success();
  return file_error("change the mode of", file, last_error());
}

}  // namespace stoker::platform
