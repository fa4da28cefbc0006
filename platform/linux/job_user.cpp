#include "platform/job_user.hpp"

#include <grp.h>
#include <pwd.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/text.hpp"
#include "platform/files.hpp"
#include "platform/linux/descriptor.hpp"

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

// Whoever can change a folder above ours can put one of their own in its place.
Result<> check_folders_above(const Path& path, uid_t job_user) {
  for (auto folder = path.parent_path(); folder.has_relative_path();
       folder = folder.parent_path()) {
    struct stat status{};
    if (::stat(folder.c_str(), &status) != 0) continue;
    if (status.st_uid == job_user ||
        ((status.st_mode & S_IWOTH) != 0 && (status.st_mode & S_ISVTX) == 0))
      return input_error(concat("jobs could replace what is in ", folder.string()),
                         "Choose a place under /var/lib, say.");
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
        concat("Run \"chown -hR root: ", runner_folder.string(), "\" and \"chmod 700\" on it."));
  }
  if (::lstat(work_folder.c_str(), &status) == 0 && status.st_uid != account->pw_uid) {
    return input_error(concat(work_folder.string(), " does not belong to ", name),
                       concat("Run \"chown -hR ", name, ": ", work_folder.string(), "\"."));
  }
  for (const auto& folder : {runner_folder, work_folder})
    STOKER_TRY(check_folders_above(folder, account->pw_uid));
  return Path(account->pw_dir);
}

Result<> make_work_folder_for(const std::string& name, const Path& work_folder) {
  if (path_exists(work_folder)) return success();
  STOKER_LET(account, account_named(name));
  STOKER_TRY(make_private_directory(work_folder));
  if (::lchown(work_folder.c_str(), account->pw_uid, account->pw_gid) == 0) return success();
  return file_error("change the owner of", work_folder, last_error());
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

Result<> let_worker_read(const Path& file) {
  if (::chmod(file.c_str(), 0644) == 0) return success();
  return file_error("change the mode of", file, last_error());
}

}  // namespace stoker::platform
