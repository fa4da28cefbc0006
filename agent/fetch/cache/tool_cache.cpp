#include "agent/fetch/cache/tool_cache.hpp"

#include <algorithm>

#include "agent/fetch/folders.hpp"
#include "common/async/off_loop.hpp"
#include "common/text/size.hpp"
#include "platform/file_facts.hpp"
#include "platform/system.hpp"

namespace stoker::fetch {
namespace {

using platform::File;

Path marker_of(Path folder) {
  return folder.concat(".complete");
}

std::int64_t last_use_of(const ToolCache::Tool& tool) {
  return platform::facts_of(marker_of(tool.folder)).value_or(platform::FileFacts()).modified;
}

}  // namespace

std::string tool_architecture() {
  return to_lower(platform::system().architecture);
}

std::vector<ToolCache::Tool> ToolCache::list(const Path& root, std::string_view name,
                                             std::string_view architecture) {
  std::vector<Tool> tools;
  for (const auto& version : folders_in(root / name)) {
    for (const auto& folder : folders_in(version)) {
      if ((architecture.empty() || folder.filename() == architecture) &&
          platform::path_exists(marker_of(folder)))
        tools.push_back({version.filename().string(), folder});
    }
  }
  return tools;
}

// The tool cache may be read-only, and then nothing is evicted from it either.
void ToolCache::mark_as_used(const Path& folder) {
  static_cast<void>(platform::write_file(marker_of(folder), ""));
}

Result<File> ToolCache::open_lock() const {
  return File::open(root_ / ".jobs.lock", File::Mode::append_private);
}

// If the lock is not to be had, an eviction is under way. It takes markers first, so an action
// finds a tool whole or not at all.
Result<> ToolCache::open() {
  if (limit_ == 0) return success();
  STOKER_LET(file, open_lock());
  STOKER_TRY(file.try_lock(File::Sharing::shared));
  lock_ = std::move(file);
  return success();
}

Task<Strings> ToolCache::close(const Strings& added_paths, const StopToken& stop) {
  if (!std::exchange(lock_, std::nullopt) || added_paths.empty()) co_return Strings();
  co_return co_await off_loop([&] { return trim(added_paths, stop); });
}

Strings ToolCache::trim(const Strings& added_paths, const StopToken& stop) const {
  std::vector<Tool> tools;
  for (const auto& kind : folders_in(root_))
    std::ranges::move(list(root_, kind.filename().string(), ""), std::back_inserter(tools));
  bool any_was_used = false;
  for (const auto& tool : tools) {
    const auto is_in_it = [&](const Path& path) { return platform::is_inside(path, tool.folder); };
    if (std::ranges::none_of(added_paths, is_in_it)) continue;
    mark_as_used(tool.folder);
    any_was_used = true;
  }
  auto file = open_lock();
  const auto is_alone = any_was_used && file ? file->try_lock() : Result<bool>(false);
  if (!is_alone || !*is_alone) return {};

  std::ranges::sort(tools, std::greater(), last_use_of);
  Strings notes;
  std::uint64_t total = 0;
  for (const auto& tool : tools) {
    const auto size = tree_size(tool.folder, stop);
    if (stop.stop_requested()) break;
    // Without its marker a tool is never looked at again, so a removal is seen through.
    total += size;
    if (total <= limit_ || !platform::remove_tree(marker_of(tool.folder)) ||
        !platform::remove_tree(tool.folder))
      continue;
    notes.push_back(concat("Evicted ", tool.folder.lexically_relative(root_).generic_string(), " (",
                           format_size(size), ") to keep the tool cache within ",
                           format_size(limit_)));
  }
  return notes;
}

}  // namespace stoker::fetch
