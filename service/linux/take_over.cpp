#include "service/linux/take_over.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdio>

#include "platform/linux/descriptor.hpp"
#include "service/linux/systemctl.hpp"
#include "service/linux/unit.hpp"

namespace stoker::service {
namespace {

using Stat = struct stat;

// Root obeys these, so whoever could write one could become root.
constexpr std::array kOperatorsFiles{"stoker.yml", ".env", ".path"};
constexpr std::size_t kLargestOperatorsFile = 5'000'000;

// Of a link itself.
std::optional<Stat> stat_of(const Path& path) {
  Stat status{};
  return ::lstat(path.c_str(), &status) == 0 ? std::optional(status) : std::nullopt;
}

bool belongs_to(const Account& account, const Path& path) {
  const auto status = stat_of(path);
  return status && status->st_uid == account.user;
}

// An entry of the runner's folder. Drafts and backups such as .runner.old hold the same secrets.
bool is_one_of(const Path& entry, const std::vector<Path>& files) {
  const auto name = entry.filename().string() + ".";
  return std::ranges::any_of(files, [&](const Path& file) {
    const auto within = file.lexically_relative(entry.parent_path());
    return !within.empty() && within != "." && name.starts_with(within.begin()->string() + ".");
  });
}

// A process could hold on to a file or folder, and change it under root's hands.
Result<> check_idle(const Account& account) {
  STOKER_LET(pid, process_of(account));
  if (!pid) return success();
  return machine_error(
      concat("the account ", account.name, " is still running a process (pid ", *pid, ")"),
      concat("Run \"stoker service stop\" for each service that uses it, and end what jobs have "
             "left. If it lingers, run \"loginctl disable-linger ",
             account.name, "\"."));
}

Result<> check_written_by_root(const Path& file) {
  const auto link = stat_of(file);
  if (!link) return success();
  const auto real = stat_of(platform::resolve(file));
  if (link->st_uid == 0 && real && real->st_uid == 0 && (real->st_mode & (S_IWGRP | S_IWOTH)) == 0)
    return success();
  const auto word = shell_word(file.string());
  return input_error(concat("a job could have written ", file.string(), ", and root would obey it"),
                     concat("Read it. If it is all yours, run \"chown -h root: ", word,
                            "\" and \"chmod go-w ", word, "\"."));
}

Result<> give_to_root(const Path& path, UndoList& undo) {
  const auto was = stat_of(path);
  if (!was) return platform::file_error("look at", path, platform::last_error());
  const bool is_folder = S_ISDIR(was->st_mode);
  const bool is_plain = (S_ISREG(was->st_mode) || S_ISFIFO(was->st_mode)) && was->st_nlink == 1;
  if (!is_folder && !is_plain)
    return input_error(
        concat(path.string(), " is a link or a special file, which root will not use"),
        "stoker did not make it. Remove it, or put a copy of the file in its place.");
  undo.add([path, user = was->st_uid, group = was->st_gid, mode = was->st_mode] {
    if (::lchown(path.c_str(), user, group) == 0) ::chmod(path.c_str(), mode & ALLPERMS);
  });
  if (::lchown(path.c_str(), 0, 0) == 0 && ::chmod(path.c_str(), is_folder ? 0700 : 0600) == 0)
    return success();
  return platform::file_error("change the owner of", path, platform::last_error());
}

Result<> give_tree_to_root(const Path& path, UndoList& undo) {
  if (!platform::is_link(path) && platform::is_folder(path)) {
    STOKER_LET(entries, platform::list_directory(path));
    for (const auto& entry : entries) STOKER_TRY(give_tree_to_root(entry, undo));
  }
  return give_to_root(path, undo);
}

Result<> move_entry(const Path& from, const Path& to, UndoList& undo) {
  if (::renameat2(AT_FDCWD, from.c_str(), AT_FDCWD, to.c_str(), RENAME_NOREPLACE) != 0) {
    const auto cause = platform::last_error();
    return machine_error(
        concat("cannot move ", from.string(), " to ", to.string(), ": ", cause.message()),
        "Move it out of the runner's folder yourself, and try again.");
  }
  undo.add([from, to] { static_cast<void>(platform::rename(to, from)); });
  return success();
}

Result<> move_work_folder(const Account& account, const Path& folder, const FolderLayout& layout,
                          Strings& notes, UndoList& undo) {
  const auto& from = layout.former_work_folder;
  const auto& to = layout.work_folder;
  if (!platform::is_inside(from, folder)) {
    // A job could have rewritten the registration that names it, to be handed any folder.
    if (from == to && belongs_to(account, from)) return success();
    return input_error(concat("the work folder leads to ", from.string()),
                       concat("See that it is there and belongs to ", account.name,
                              ", and name it as work_dir in stoker.yml."));
  }
  if (!stat_of(from)) return success();
  notes.push_back(concat("The work folder is now ", to.string(), "."));
  // Python and conda have their own paths in their files.
  if (stat_of(from / "_cache")) {
    STOKER_TRY(move_entry(from / "_cache", from / "_cache.old", undo));
    notes.back() += " Its cache fills anew, so you may delete _cache.old in it.";
  }
  return move_entry(from, to, undo);
}

Result<> move_home(const Account& account, const Path& folder, const FolderLayout& layout,
                   Strings& notes, UndoList& undo) {
  const auto home = separate_home_of(account.name);
  UndoList never;  // Removing the tree would take along a file that could not be moved back.
  STOKER_TRY(make_folder_for(account, home, never));
  never.keep();
  undo.add([home] { ::rmdir(home.c_str()); });
  STOKER_LET(entries, platform::list_directory(folder));
  auto kept = layout.daemons_files;
  for (const auto* name : kOperatorsFiles) kept.push_back(folder / name);
  kept.push_back(folder / "lost+found");
  for (const auto& entry : entries) {
    if (!is_one_of(entry, kept)) STOKER_TRY(move_entry(entry, home / entry.filename(), undo));
  }
  notes.push_back(concat("The home of ", account.name, " is now ", home.string(),
                         ", with all from the folder that is not the daemon's."));
  return give_separate_home(account, undo);
}

}  // namespace

bool needs_take_over(const Account& account, const Path& folder, const FolderLayout& layout) {
  return belongs_to(account, folder) ||
         std::ranges::any_of(layout.daemons_files,
                             [&](const Path& file) { return belongs_to(account, file); });
}

Result<Strings> take_over(const Account& account, const Path& folder, const FolderLayout& layout,
                          UndoList& undo) {
  // Once it is closed with nobody inside, what is checked stays as it was checked.
  STOKER_TRY(check_idle(account));
  STOKER_TRY(give_to_root(folder, undo));
  STOKER_TRY(check_idle(account));
  for (const auto* name : kOperatorsFiles) STOKER_TRY(check_written_by_root(folder / name));

  Strings notes;
  STOKER_TRY(move_work_folder(account, folder, layout, notes, undo));
  if (platform::resolve(account.home) == folder)
    STOKER_TRY(move_home(account, folder, layout, notes, undo));
  STOKER_LET(entries, platform::list_directory(folder));
  for (const auto& entry : entries) {
    const bool is_operators = std::ranges::count(kOperatorsFiles, entry.filename().string()) > 0;
    // What else stays is not root's concern, but a link such as "externals" could lead it anywhere.
    const bool is_jobs_link = platform::is_link(entry) && belongs_to(account, entry);
    if (is_jobs_link || (!is_operators && is_one_of(entry, layout.daemons_files)))
      STOKER_TRY(give_tree_to_root(entry, undo));
  }
  for (const auto* name : kOperatorsFiles) {
    const auto text = platform::read_file(folder / name, kLargestOperatorsFile);
    if (text && contains(*text, folder.string() + "/"))
      notes.push_back(concat((folder / name).string(), " names a path in ", folder.string(),
                             ", which jobs cannot enter. Change it."));
  }
  return notes;
}

Result<> give_separate_home(const Account& account, UndoList& undo) {
  const auto set_home = [name = account.name](const Path& home) {
    return run_system_tool("usermod", {"--home", home.string(), "--", name});
  };
  STOKER_TRY(make_folder_for(account, separate_home_of(account.name), undo));
  STOKER_TRY(set_home(separate_home_of(account.name)));
  undo.add([set_home, old = account.home] { static_cast<void>(set_home(old)); });
  return success();
}

}  // namespace stoker::service
