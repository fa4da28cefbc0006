#pragma once

#include <cstdint>
#include <string_view>

namespace stoker::fetch {

enum class GitFailure : std::uint8_t {
  passing,  // The network or the server, which may do better soon.
  missing_ref,
  other,
};

// Git has one exit code for everything, so its words must tell. The names that it repeats, of
// repositories, refs and hosts, do not count.
GitFailure classify_git_failure(std::string_view message);

}  // namespace stoker::fetch
