#pragma once

#include "platform/machine.hpp"

// What becomes of each of this machine's own folders and mounts.
namespace stoker::platform {

// Those of the kernel, and emptied_places().
bool is_replaced(const Path& path);
// The system's folders take writes at the full level. Places for data, and all else, are read-only.
std::vector<Mount> system_mounts(IsolationLevel level);
// `mounts`, with whatever is hidden also hidden where another mount shows the same files.
std::vector<Mount> with_aliases_hidden(std::vector<Mount> mounts);

}  // namespace stoker::platform
