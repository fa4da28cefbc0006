#pragma once

#include <string>

#include "platform/path.hpp"

namespace stoker::cli {

// Workspaces, caches and concurrency groups go by a repository's name, and a project without a
// remote has only its folder's. The first in `list` to have a name keeps it, and any other gets an
// ending that is made from its path.
std::string claim_project_name(const Path& list, const std::string& name, const Path& root);

}  // namespace stoker::cli
