#include "agent/executor/fresh/path_lists.hpp"

#include <algorithm>

#include "platform/files.hpp"
#include "platform/system.hpp"

namespace stoker::executor::fresh {

bool lies_in_any(const Path& path, const std::vector<Path>& folders) {
  return std::ranges::any_of(folders,
                             [&](const Path& folder) { return platform::is_inside(path, folder); });
}

bool is_shared(const Path& path, const IsolationSettings& isolation) {
  return std::ranges::any_of(isolation.shared_paths, [&](const auto& shared) {
    return platform::is_inside(path, shared.path);
  });
}

std::vector<Path> outermost(std::vector<Path> paths) {
  std::ranges::sort(paths);
  std::vector<Path> kept;
  for (auto& path : paths) {
    if (kept.empty() || !platform::is_inside(path, kept.back())) kept.push_back(std::move(path));
  }
  return kept;
}

std::vector<Path> links_in(const Path& folder) {
  std::vector<Path> links;
  std::error_code gone;
  for (std::filesystem::directory_iterator at(folder, gone), end; !gone && at != end;
       at.increment(gone)) {
    // The listing says so without a call for each entry, but MinGW's misses junctions.
    std::error_code unknown;
    if (platform::system().is_windows() ? platform::is_link(at->path()) : at->is_symlink(unknown))
      links.push_back(at->path());
  }
  return links;
}

}  // namespace stoker::executor::fresh
