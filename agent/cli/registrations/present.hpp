#pragma once

#include "agent/queue/registration_folders.hpp"

// The registrations that a runner's folder holds, as `register` and `remove` see them.
namespace stoker::cli::registrations {

struct Present {
  Path folder;
  bool is_gitea = false;
  std::int64_t id = 0;
  std::string name;
  std::string url;
  std::optional<Error> unusable;
};

std::vector<Present> present_in(const Path& directory);

// Those whose place a new registration with `url` takes. Called before the server hears of it, so
// that no runner is made whose key cannot be kept.
Result<std::vector<Present>> make_room(const Path& directory, std::string_view url, bool replaces);
// Those of `replaced` first, and then free ones.
std::vector<Path> folders_for(std::size_t count, const Path& directory,
                              const std::vector<Present>& replaced);

Result<> forget(const Path& folder, const Path& directory);

}  // namespace stoker::cli::registrations
