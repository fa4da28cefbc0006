#include "agent/executor/executor.hpp"

#include <algorithm>

#include "platform/files.hpp"

namespace stoker::executor {

bool Surroundings::shares(const Path& file) const {
  return !guest || std::ranges::any_of(guest->shared, [&](const Path& folder) {
    return platform::is_inside(file, folder);
  });
}

}  // namespace stoker::executor
