#pragma once

#include "agent/queue/forges/forge.hpp"

// Which folders new registrations take, and which they free.
namespace stoker::queue {

// Those of `registered` whose place a new registration with `url` takes. Called before the server
// hears of it, so that no runner is made whose key cannot be kept.
Result<std::vector<Registered>> make_room(const Path& directory, std::vector<Registered> registered,
                                          std::string_view url, bool replaces);
// Those of `replaced` first, and then free ones.
std::vector<Path> folders_for(std::size_t count, const Path& directory,
                              const std::vector<Registered>& replaced);

Result<> forget_registration(const Path& folder, const Path& directory);

}  // namespace stoker::queue
