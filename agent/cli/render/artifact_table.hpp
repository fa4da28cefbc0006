#pragma once

#include "agent/store/entry.hpp"
#include "platform/path.hpp"

namespace stoker::cli {

// Oldest first. A store that is not there has none, and is not made.
Result<std::vector<store::Entry>> artifacts_in(const Path& store);
std::string artifact_table(const std::vector<store::Entry>& artifacts);

}  // namespace stoker::cli
