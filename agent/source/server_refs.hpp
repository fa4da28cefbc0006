#pragma once

#include "agent/source/git.hpp"
#include "common/abort.hpp"

namespace stoker::source {

// A server's branches and tags.
class ServerRefs {
 public:
  // Asking also shows that the server lets us read the repository. Trouble that may pass is waited
  // out for a while.
  static Task<Result<ServerRefs>> list(Git& git, std::string url, Abort& abort);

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
Task<Result<std::string>> default_branch_of(Git& git, std::string url, Abort& abort);

}  // namespace stoker::source
