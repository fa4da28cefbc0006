#pragma once

#include "agent/cli/event/prediction.hpp"
#include "agent/fetch/project/snapshot.hpp"

namespace stoker::cli {

// Those that the commits of a payload name, if they name any.
std::optional<Strings> files_listed_in(const Value& commits);

// Asks git what pushing a commit would come to, for an event whose refs are known.
class Push {
 public:
  // All arguments but the commit must outlive it.
  Push(fetch::SnapshotWriter& writer, const fetch::Clone& clone, const LocalEvent& event,
       Prediction& prediction, std::string commit)
      : writer_(writer),
        clone_(clone),
        event_(event),
        prediction_(prediction),
        commit_(std::move(commit)) {}

  // Fills in the prediction's commits.
  Task<Result<>> work_out();
  // After that. Nothing if it is unknown.
  Task<Result<std::optional<Strings>>> changed_files();

  // The refs that it would set on the server.
  [[nodiscard]] const fetch::RefMap& refs() const { return refs_; }
  Strings take_warnings() { return std::exchange(warnings_, {}); }

 private:
  Task<Result<>> push_branch();
  Task<Result<>> push_tag();
  Task<Result<>> open_pull_request(Prediction::PullRequest& pull);
  Task<Result<>> merge(Prediction::PullRequest& pull);
  Task<Result<>> list_commits();
  Task<std::string> fork_point(std::string other);
  Task<std::string> last_pushed(std::string ref);

  fetch::SnapshotWriter& writer_;
  const fetch::Clone& clone_;
  const LocalEvent& event_;
  Prediction& prediction_;
  std::string commit_;
  std::string since_;  // What its commits and its changes are counted from. Empty for all.
  fetch::RefMap refs_;
  Strings warnings_;
};

}  // namespace stoker::cli
