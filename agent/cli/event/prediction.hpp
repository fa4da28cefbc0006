#pragma once

#include <optional>

#include "agent/fetch/project/clone.hpp"
#include "agent/job/job.hpp"

namespace stoker::cli {

// What stands in for the event that a server would have sent.
struct LocalEvent {
  std::string name;
  Value payload;  // Null to have one made up.
  StringMap inputs;
  std::string server_url;
};

// What the server would know of the event, once the project was pushed. Refs are whole names, and
// an id is empty where there is no commit.
struct Prediction {
  struct PullRequest {
    std::string number;
    std::string head_ref;
    std::string head;
    std::string base_ref;
    std::string base;
    std::string merge;
  };

  std::string ref;
  std::string commit;
  std::string default_branch;
  std::string before;      // Empty for a new branch or tag.
  std::string tag_object;  // If the ref is an annotated tag.
  bool is_forced = false;
  std::vector<fetch::Commit> commits;  // Those that are new, oldest first.
  std::optional<fetch::Commit> head_commit;
  std::optional<PullRequest> pull_request;
  std::optional<Strings> changed_files;  // Nothing if that is unknown, or no filter asks.

  ProjectSnapshot snapshot;
  std::shared_ptr<const void> snapshot_lock;
};

}  // namespace stoker::cli
