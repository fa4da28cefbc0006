#include "agent/source/working_tree.hpp"

#include <algorithm>

#include "agent/source/git.hpp"
#include "agent/source/project.hpp"
#include "platform/files.hpp"

namespace stoker::source {
namespace {

// Makes `to` the same as `from`, which may be a file, a link, a folder or missing.
Result<> mirror(const Path& from, const Path& to, const std::vector<Path>& private_folders) {
  const auto holds_it = [&](const Path& folder) { return platform::is_inside(from, folder); };
  if (from.filename() == ".git" || std::ranges::any_of(private_folders, holds_it)) return success();
  if (platform::is_link(from) || platform::is_file(from)) return platform::copy_file(from, to);
  if (!platform::is_folder(from)) return platform::remove_tree(to);
  STOKER_TRY(platform::make_directory(to));
  STOKER_LET(entries, platform::list_directory(from));
  for (const auto& entry : entries)
    STOKER_TRY(mirror(entry, to / entry.filename(), private_folders));
  return success();
}

}  // namespace

Task<Result<CheckedOut>> check_out_working_tree(ProgramRunner& runner, CheckoutRequest request,
                                                const std::vector<Path>& private_folders) {
  const auto root = request.local_source;
  if (!platform::is_folder(root)) {
    co_return machine_error(concat("The working tree ", root.string(), " is gone"),
                            "Submit the workflow again from where it is now.");
  }
  runner.say(concat("Taking the working tree ", root.string(), " as it stands"));
  const auto project = co_await describe_project(runner, root);
  CheckedOut result;
  if (project.commit.empty() || project.root != root) {
    STOKER_CO_TRY(empty_directory(request.directory));
  } else {
    request.ref = project.ref;
    request.commit = project.commit;
    STOKER_CO_LET(head, co_await check_out(runner, request));
    result = head;
  }
  if (!platform::path_exists(root / ".git")) {
    STOKER_CO_TRY(mirror(root, request.directory, private_folders));
    co_return result;
  }

  Git git(runner, root);
  STOKER_CO_LET(status, co_await git.ask("status", "--porcelain", "-z", "--no-renames",
                                         "--untracked-files=all", "--ignore-submodules"));
  std::vector<Path> changed;
  for (const auto entry : split(status, '\0')) {
    constexpr std::size_t kCodeLength = 3;
    if (entry.size() > kCodeLength) changed.emplace_back(entry.substr(kCodeLength));
  }
  // All removals come first, for where a file has taken a folder's place or the reverse.
  for (const auto& path : changed) STOKER_CO_TRY(platform::remove_tree(request.directory / path));
  for (const auto& path : changed) {
    if (!platform::is_link(root / path) && !platform::is_file(root / path)) continue;
    STOKER_CO_TRY(mirror(root / path, request.directory / path, private_folders));
  }
  if (!changed.empty())
    runner.say(concat("Applied uncommitted changes to ", changed.size(), " file(s)"));
  co_return result;
}

}  // namespace stoker::source
