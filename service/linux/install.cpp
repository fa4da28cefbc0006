#include <sys/stat.h>
#include <unistd.h>

#include "platform/job_user.hpp"
#include "platform/system.hpp"
#include "service/linux/account.hpp"
#include "service/linux/rootless_podman.hpp"
#include "service/linux/systemctl.hpp"
#include "service/linux/take_over.hpp"
#include "service/linux/unit.hpp"
#include "service/undo_list.hpp"

namespace stoker::service {
namespace {

constexpr const char* kDedicatedAccount = "stoker";

// A folder that is somebody's keeps a daemon without privileges, until the operator says otherwise.
Result<Installation> with_accounts(const Instance& instance, Installation wanted) {
  if (instance.is_users()) return wanted;
  if (wanted.account.empty() && wanted.job_user.empty()) {
    STOKER_LET(before, status_of(instance));
    struct stat folder{};
    if (before) {
      wanted.account = before->account;
      wanted.job_user = before->job_user;
    } else if (::stat(wanted.directory.c_str(), &folder) == 0 && folder.st_uid != 0) {
      wanted.account = kDedicatedAccount;
    } else {
      wanted.job_user = kDedicatedAccount;
    }
  }
  if (wanted.account.empty()) wanted.account = "root";
  return wanted;
}

Result<Account> make_account(const std::string& name, UndoList& undo) {
  const auto home = separate_home_of(name);
  STOKER_TRY(
      run_system_tool("useradd", {"--system", "--user-group", "--no-create-home", "--home-dir",
                                  home.string(), "--shell", "/usr/sbin/nologin", "--", name}));
  undo.add([name] { static_cast<void>(run_system_tool("userdel", {name})); });
  const auto made = find_account(name);
  if (!made)
    return machine_error(concat("useradd succeeded, but the account ", name, " is not there"));
  STOKER_TRY(make_folder_for(*made, home, undo));
  return *made;
}

Result<> check_program(const Account& account, const Path& executable) {
  const auto cause = access_as(account, executable, X_OK);
  if (!cause) return success();
  return input_error(concat("the account ", account.name, " cannot run ", executable.string(), ": ",
                            cause.message()),
                     "Copy stoker to /usr/local/bin, and install the service from there.");
}

// One that is there but another's is left to the daemon to refuse: the advice is to hand it to an
// account that this install may only just have made.
Path new_work_folder(const Installation& wanted) {
  const auto work =
      wanted.layout ? wanted.layout->work_folder : Path(wanted.directory).concat("-work");
  return platform::path_exists(work) ? Path() : work;
}

Result<Strings> prepare_job_user(const Installation& wanted, const Account& daemon,
                                 UndoList& undo) {
  const auto& name = wanted.job_user;
  const auto folder = platform::resolve(wanted.directory);
  if (daemon.user != 0)
    return input_error("with --job-user the daemon must run as root",
                       "Leave out --account and --user.");
  if (shell_word(name) != name || contains(name, "/"))
    return input_error(concat("an account cannot be named \"", name, '"'),
                       "Use letters, digits, - and _.");
  if (folder == separate_home_of(name))
    return input_error(concat(folder.string(), " is for the home of ", name),
                       "Choose another --dir or --instance.");
  if (!find_account(name)) STOKER_TRY(make_account(name, undo));
  STOKER_LET(account, existing_account(name));
  STOKER_TRY(check_program(account, wanted.executable));
  Strings notes;
  if (account.user != 0 && wanted.layout && needs_take_over(account, folder, *wanted.layout)) {
    STOKER_LET(moves, take_over(account, folder, *wanted.layout, undo));
    notes = std::move(moves);
  } else if (account.user != 0 && account.home == folder && !platform::path_exists(folder)) {
    STOKER_TRY(give_separate_home(account, undo));
  }
  STOKER_TRY(platform::check_job_user(name, folder, new_work_folder(wanted)));
  return notes;
}

Result<Account> account_for(const Instance& instance, const Installation& wanted, UndoList& undo) {
  if (instance.is_users()) {
    if (wanted.account.empty()) return Account{platform::user_name(), ::geteuid(), ::getegid()};
    return input_error("a --user service always runs as you", "Leave out --account or --user.");
  }
  if (wanted.account == kDedicatedAccount && !find_account(wanted.account))
    return make_account(wanted.account, undo);
  return existing_account(wanted.account);
}

Result<> check_folder(const Account& account, const Path& folder) {
  const auto refusal = [&](const Path& path, const std::error_code& cause) {
    const bool unreachable = static_cast<bool>(access_as(account, folder.parent_path(), X_OK));
    return input_error(
        concat("the account ", account.name, " cannot use ", path.string(), ": ", cause.message()),
        unreachable ? "It may not enter a folder above it. Choose another --dir or --account."
                    : concat("Run \"chown -R ", account.name, ": ", shell_word(folder.string()),
                             "\", or choose another --dir or --account."));
  };
  if (!platform::is_folder(folder))
    return input_error(concat(folder.string(), " is not a folder"), "Choose another --dir.");
  if (const auto cause = access_as(account, folder, R_OK | W_OK | X_OK))
    return refusal(folder, cause);
  // What an earlier daemon left while it ran as somebody else.
  STOKER_LET(entries, platform::list_directory(folder));
  for (const auto& entry : entries) {
    const auto cause = access_as(account, entry, R_OK);
    if (cause == std::errc::permission_denied && entry.filename() != "lost+found")
      return refusal(entry, cause);
  }
  return success();
}

Result<> write_unit(const Systemctl& systemctl, const std::string& text, UndoList& undo) {
  const auto file = systemctl.unit_file();
  if (platform::is_link(file)) {
    return machine_error(concat(file.string(), " is a link, so the unit is masked or not stoker's"),
                         "Run \"systemctl unmask\" on it, or remove the link.");
  }
  const auto write = [file](const std::string& content) -> Result<> {
    STOKER_TRY(platform::replace_private_file(file, content, platform::Durability::synced));
    ::chmod(file.c_str(), 0644);
    return success();
  };
  undo.add([systemctl] { static_cast<void>(systemctl.reload()); });
  if (const auto before = platform::read_file(file, kLargestUnit)) {
    undo.add([write, old = *before] { static_cast<void>(write(old)); });
  } else {
    undo.add_removal_if_new(file);
  }
  STOKER_TRY(platform::make_directory(file.parent_path()));
  STOKER_TRY(write(text));
  return systemctl.reload();
}

// A home that is the runner's folder is left as it is, for a later install to take over.
Strings prepare_jobs_account(const Instance& instance, const Installation& chosen) {
  const bool has_job_user = !chosen.job_user.empty();
  const auto account = find_account(has_job_user ? chosen.job_user : chosen.account);
  if (instance.is_users() || !account || account->user == 0 ||
      account->home == platform::resolve(chosen.directory))
    return {};
  return prepare_for_rootless_podman(*account, has_job_user);
}

}  // namespace

Path default_directory(const Instance& instance) {
  if (!instance.is_users()) return Path("/var/lib") / instance.service_name();
  return platform::default_data_directory(platform::environment())
      .replace_filename(instance.service_name());
}

Result<Strings> install(const Instance& instance, const Installation& wanted) {
  if (wanted.password)
    return input_error("systemd needs no password", "Leave out --password-file.");
  STOKER_LET(systemctl, Systemctl::reach(instance, Systemctl::Intent::change));
  STOKER_LET(chosen, with_accounts(instance, wanted));
  UndoList undo;
  STOKER_LET(account, account_for(instance, chosen, undo));
  STOKER_LET(
      unit,
      unit_for(instance, {chosen.executable, chosen.directory, account.name, {}, chosen.job_user}));
  STOKER_TRY(check_program(account, chosen.executable));
  STOKER_LET(notes, chosen.job_user.empty() ? Result<Strings>(Strings())
                                            : prepare_job_user(chosen, account, undo));
  STOKER_TRY(make_folder_for(account, chosen.directory, undo));
  STOKER_TRY(check_folder(account, chosen.directory));
  STOKER_TRY(write_unit(systemctl, unit, undo));
  STOKER_TRY(systemctl.unit("enable"));
  undo.keep();

  for (auto& note : prepare_jobs_account(instance, chosen)) notes.push_back(std::move(note));
  notes.push_back(concat("Its log: ", systemctl.journal_command()));
  if (!instance.is_users() && chosen.job_user.empty() && account.user != 0) {
    notes.push_back(
        concat("Its jobs share the daemon's account. For the full isolation, stop it and run ",
               instance.command("install --job-user " + account.name), "."));
  }
  if (instance.is_users() && !platform::path_exists("/var/lib/systemd/linger/" + account.name)) {
    notes.push_back(
        concat("It runs only while you are logged in. To change that: loginctl enable-linger ",
               account.name));
  }
  return notes;
}

Result<Strings> uninstall(const Instance& instance) {
  STOKER_LET(systemctl, Systemctl::reach(instance, Systemctl::Intent::change));
  STOKER_TRY(stop(instance));
  STOKER_TRY(systemctl.unit("disable"));
  static_cast<void>(systemctl.unit("reset-failed"));  // It objects if the unit has not failed.
  STOKER_TRY(platform::remove_tree(systemctl.unit_file()));
  STOKER_TRY(systemctl.reload());
  STOKER_LET(left, systemctl.properties());
  if (left.get("FragmentPath").empty()) return Strings();
  return Strings{
      concat(left.get("FragmentPath"),
             " belongs to a package. It stays, disabled, until the package is removed.")};
}

}  // namespace stoker::service
