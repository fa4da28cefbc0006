#pragma once

#include "common/ordered_map.hpp"
#include "common/result.hpp"
#include "platform/path.hpp"

namespace stoker::fetch {

// Git takes one file of roots, in place of the system's. So this writes one into `folder` that has
// those of `ca_file` too, and names it in `environment`.
Result<> have_git_trust(const Path& ca_file, const Path& folder, StringMap& environment);

inline constexpr std::string_view kGitRootsVariable = "GIT_SSL_CAINFO";

}  // namespace stoker::fetch
