#include "agent/executor/fresh/layer_contents.hpp"

#include <algorithm>
#include <map>

#include "common/text/text.hpp"
#include "platform/file_facts.hpp"
#include "platform/files.hpp"
#include "platform/machine.hpp"
#include "platform/system.hpp"

namespace stoker::executor::fresh {
namespace {

namespace fs = std::filesystem;

// So that a large layer does not hold up the job's end.
constexpr int kMostEntriesRead = 5000;
constexpr std::size_t kMostPlacesNamed = 8;
constexpr int kDepthOfAPlace = 3;

// Calls `visit` for each entry below `folder` until it says no. It follows no link.
template <class Visit>
void walk(const Path& folder, Visit visit) {
  std::error_code gone;
  for (fs::recursive_directory_iterator
           at(folder, fs::directory_options::skip_permission_denied, gone),
       end;
       !gone && at != end && visit(*at); at.increment(gone)) {
    // MinGW takes a junction for a folder.
    if (platform::system().is_windows() && platform::is_link(at->path()))
      at.disable_recursion_pending();
  }
}

// "/usr/local/bin" for all below it, and a file that lies higher for itself.
Path place_of(const Path& file) {
  Path place;
  int depth = 0;
  for (const auto& part : file) {
    if (depth++ <= kDepthOfAPlace) place /= part;
  }
  return place;
}

}  // namespace

std::string describe_discarded(const Path& changes) {
  std::map<Path, std::vector<Path>> places;
  int read = 0;
  walk(changes, [&](const fs::directory_entry& entry) {
    std::error_code gone;
    if (entry.is_symlink(gone) || !entry.is_directory(gone)) {
      const auto within = entry.path().lexically_relative(changes);
      const auto& overlay = *within.begin();
      const auto file =
          replace_all(overlay.string(), "@", "/") / within.lexically_relative(overlay);
      places[place_of(file)].push_back(file);
    }
    return ++read < kMostEntriesRead;
  });
  if (places.empty()) return {};
  Strings named;
  for (const auto& [place, files] : places) {
    if (named.size() == kMostPlacesNamed) break;
    named.push_back(files.size() == 1
                        ? files.front().generic_string()
                        : concat(place.generic_string(), " (", files.size(), " files)"));
  }
  const bool is_all = named.size() == places.size() && read < kMostEntriesRead;
  return concat("Discarded with the machine: ", join(named, ", "), is_all ? "" : " and more");
}

std::uint64_t space_taken(const std::vector<Path>& folders, const StopToken& stop) {
  std::uint64_t total = 0;
  for (const auto& folder : folders) {
    walk(folder, [&](const fs::directory_entry& entry) {
      total += platform::space_of(entry.path());
      return !stop.stop_requested();
    });
  }
  return total;
}

}  // namespace stoker::executor::fresh
