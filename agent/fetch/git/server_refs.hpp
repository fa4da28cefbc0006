#pragma once

#include "agent/fetch/git/git.hpp"
#include "common/async/stop_token.hpp"

namespace stoker::fetch {

// A server's branches and tags.
class ServerRefs {
 public:
  // Asking also shows that the server lets us read the repository. Trouble that may pass is waited
  // out for a while.
  static Task<Result<ServerRefs>> list(Git& git, std::string url, StopToken& stop);

  // The commit behind a whole name such as "refs/tags/v1". Empty if there is none.
  [[nodiscard]] const std::string& commit_of(std::string_view ref) const {
    return commits_.get(ref);
  }
  [[nodiscard]] bool has_branch_or_tag(std::string_view name) const;
  [[nodiscard]] Error missing_name(std::string_view name) const;
  [[nodiscard]] bool uses_sha256() const;
  // For a name that is not there: the one that may be meant, or some that are.
  [[nodiscard]] std::string advice_about(std::string_view name) const;

 private:
  StringMap commits_{KeyCase::exact};
};

// As a whole name.
Task<Result<std::string>> default_branch_of(Git& git, std::string url, StopToken& stop);

}  // namespace stoker::fetch
