#include "agent/worker/builtin/leftover_tokens.hpp"

#include <filesystem>
#include <set>

#include "agent/fetch/git/config_file.hpp"
#include "common/async/off_loop.hpp"
#include "platform/files.hpp"

namespace stoker::worker {
namespace {

constexpr std::size_t kLargestTokenList = std::size_t{16} * 1024 * 1024;
// Steps copy checkouts, mostly to near the top. A whole workspace can take seconds to search.
constexpr int kUsualSearchDepth = 3;
constexpr int kFullSearchDepth = 64;

Path token_list_of(Path workspace) {
  return workspace.concat(".checkouts");
}

void find_git_folders(const Path& folder, int depth, std::set<Path>& found) {
  std::error_code unreadable;
  std::error_code gone;
  for (std::filesystem::directory_iterator entry(folder, unreadable), end;
       !unreadable && entry != end; entry.increment(unreadable)) {
    if (entry->is_symlink(gone) || !entry->is_directory(gone)) continue;
    if (entry->path().filename() == ".git") {
      found.insert(entry->path());
    } else if (depth > 0 && !platform::is_link(entry->path())) {
      find_git_folders(entry->path(), depth - 1, found);
    }
  }
}

Result<> remove_listed_tokens(const Path& workspace, bool worker_has_died) {
  const auto list = platform::read_file(token_list_of(workspace), kLargestTokenList);
  bool has_lost_one = worker_has_died || !list;
  const auto names = list ? *list : std::string();
  const auto top = platform::resolve(workspace);
  std::set<Path> found;
  for (const auto name : split(names, '\0')) {
    if (name.empty()) continue;
    const auto git_folder = platform::resolve(top / name / ".git");
    if (platform::is_inside(git_folder, top) && platform::is_folder(git_folder)) {
      found.insert(git_folder);
    } else {
      has_lost_one = true;
    }
  }
  find_git_folders(top, has_lost_one ? kFullSearchDepth : kUsualSearchDepth, found);
  auto outcome = success();
  for (const auto& git_folder : found) {
    if (const auto removed = fetch::remove_tokens(git_folder); !removed) outcome = removed;
  }
  return outcome ? platform::remove_tree(token_list_of(workspace)) : outcome;
}

}  // namespace

Result<> note_token_in(const Path& workspace, const Path& checkout) {
  STOKER_LET(list,
             platform::File::open(token_list_of(workspace), platform::File::Mode::append_private));
  const auto name = platform::resolve(checkout).lexically_relative(platform::resolve(workspace));
  return list.write(concat(name.string(), '\0'));
}

Task<> remove_leftover_tokens(Path workspace, bool worker_has_died, executor::Log& log) {
  if (workspace.empty() || !(worker_has_died || platform::path_exists(token_list_of(workspace))))
    co_return;
  const auto work = [&] { return remove_listed_tokens(workspace, worker_has_died); };
  const auto removed = co_await off_loop(work);
  if (!removed)
    log.warning(removed.error().during("A checkout's token was not removed").one_line());
}

}  // namespace stoker::worker
