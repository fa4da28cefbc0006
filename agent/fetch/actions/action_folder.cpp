#include "agent/fetch/actions/action_folder.hpp"

#include <algorithm>
#include <filesystem>

#include "agent/fetch/folders.hpp"
#include "common/async/off_loop.hpp"
#include "platform/file_facts.hpp"

namespace stoker::fetch {
namespace {

Result<> copy_entry(const Path& from, const Path& to, const std::vector<Path>& left_out,
                    const StopToken& stop) {
  using Kind = platform::FileFacts::Kind;
  if (stop.stop_requested()) return stopped_at(from);
  const auto kind = platform::facts_of(from).value_or(platform::FileFacts()).kind;
  if (kind == Kind::file) return platform::copy_file(from, to);
  if (kind == Kind::link) {
    std::error_code failure;
    std::filesystem::copy_symlink(from, to, failure);
    if (failure) return platform::file_error("copy", from, failure);
  }
  if (kind != Kind::folder) return success();
  STOKER_LET(entries, platform::list_directory(from));
  STOKER_TRY(platform::make_directory(to));
  for (const auto& entry : entries) {
    if (entry.filename() != ".git" && std::ranges::count(left_out, entry) == 0)
      STOKER_TRY(copy_entry(entry, to / entry.filename(), left_out, stop));
  }
  return success();
}

}  // namespace

Task<Result<>> copy_action_folder(Path from, Path to, const Strings& private_paths,
                                  const StopToken& stop) {
  if (!platform::is_folder(from))
    co_return input_error(concat("there is no folder ", from.string()));
  std::vector<Path> left_out(private_paths.begin(), private_paths.end());
  left_out.push_back(to);
  co_return co_await off_loop([&]() -> Result<> {
    STOKER_TRY(remove_tree_until(to, stop));
    return copy_entry(from, to, left_out, stop);
  });
}

}  // namespace stoker::fetch
