#include "agent/fetch/git/working_tree.hpp"

#include <algorithm>

#include "agent/fetch/folders.hpp"
#include "agent/fetch/git/git.hpp"
#include "agent/fetch/git/project.hpp"
#include "platform/files.hpp"

namespace stoker::fetch {
namespace {

// Links are copied as links. What is missing, or neither file nor folder, is passed over.
Result<> copy_tree(const Path& from, const Path& to, const WorkingTreeOptions& options) {
  if (options.should_stop()) return machine_error("The checkout was stopped");
  const auto holds_it = [&](const Path& path) { return platform::is_inside(from, path); };
  if (from.filename() == ".git" || std::ranges::any_of(options.private_paths, holds_it))
    return success();
  if (platform::is_link(from) || platform::is_file(from)) return platform::copy_file(from, to);
  if (!platform::is_folder(from)) return success();
  STOKER_TRY(platform::make_directory(to));
  STOKER_LET(entries, platform::list_directory(from));
  for (const auto& entry : entries) STOKER_TRY(copy_tree(entry, to / entry.filename(), options));
  return success();
}

// Git lists the files of a folder that a link has replaced. Through the link, those paths would
// reach files that are not ours to read or remove.
bool passes_a_link(const Path& root, Path relative) {
  while (relative.has_parent_path()) {
    relative = relative.parent_path();
    if (platform::is_link(root / relative)) return true;
  }
  return false;
}

Task<Result<>> apply_changes(ProgramRunner& runner, const CheckoutRequest& request,
                             const WorkingTreeOptions& options) {
  const auto& from = request.local_source;
  const auto& to = request.directory;
  Git git(runner, from);
  STOKER_CO_LET(status, co_await git.ask("status", "--porcelain", "-z", "--no-renames",
                                         "--untracked-files=all", "--ignore-submodules"));
  std::vector<Path> changed;
  for (auto entry : split(status, '\0')) {
    constexpr std::size_t kCodeLength = 3;
    if (entry.ends_with('/')) entry.remove_suffix(1);  // A repository inside this one.
    if (entry.size() > kCodeLength) changed.emplace_back(entry.substr(kCodeLength));
  }
  // All removals come first, for where a file has taken a folder's place or the reverse.
  for (const auto& path : changed) {
    if (!passes_a_link(to, path)) STOKER_CO_TRY(platform::remove_tree(to / path));
  }
  for (const auto& path : changed) {
    // Of a plain folder, git lists the files that count.
    const bool is_plain_folder = !platform::is_link(from / path) &&
                                 platform::is_folder(from / path) &&
                                 !platform::path_exists(from / path / ".git");
    if (is_plain_folder || passes_a_link(from, path) || passes_a_link(to, path)) continue;
    if (platform::is_link(from / path)) STOKER_CO_TRY(platform::remove_tree(to / path));
    STOKER_CO_TRY(copy_tree(from / path, to / path, options));
  }
  if (!changed.empty())
    runner.say(concat("Applied uncommitted changes to ", changed.size(), " path(s)"));
  co_return success();
}

}  // namespace

Task<Result<CheckedOut>> check_out_working_tree(const Context& context, CheckoutRequest request,
                                                const WorkingTreeOptions& options) {
  auto& runner = context.runner;
  auto& commit = request.wanted.commit;
  const auto root = request.local_source;
  if (!platform::is_folder(root)) {
    co_return machine_error(concat("The working tree ", root.string(), " is gone"),
                            "Submit the workflow again from where it is now.");
  }
  runner.say(concat("Taking the working tree ", root.string()));
  CheckedOut result;
  // A run submitted with no commit has zeros for one.
  if (commit.find_first_not_of('0') == std::string::npos) {
    STOKER_CO_TRY(empty_directory(request.directory));
    commit.clear();
  } else {
    STOKER_CO_LET(head, co_await check_out(context, request));
    result = head;
  }
  if (!platform::path_exists(root / ".git")) {
    STOKER_CO_TRY(copy_tree(root, request.directory, options));
    co_return result;
  }
  const auto project = co_await describe_project(runner, root);
  if (project.commit == commit) {
    STOKER_CO_TRY(co_await apply_changes(runner, request, options));
  } else if (commit.empty()) {
    co_return input_error("The working tree has had its first commit since the run was submitted",
                          "Submit it again.");
  } else {
    runner.say(
        "##[warning]HEAD has moved since the run was submitted. This is the submitted commit, with "
        "no uncommitted changes.");
  }
  co_return result;
}

}  // namespace stoker::fetch
