#include "agent/executor/fresh/origin.hpp"

namespace stoker::executor::fresh {

Origin origin_of(const Value& github) {
  const auto& event = github["event"];
  // A fork that has been deleted has no name.
  const auto is_foreign = [&](const Value& repository) {
    return !equals_ignoring_case(repository["full_name"].to_string(),
                                 github["repository"].to_string());
  };
  if (const auto& pull = event["pull_request"]; pull["head"].truthy()) {
    const auto& head = pull["head"]["repo"];
    const auto& base = pull["base"]["repo"];
    const bool is_own = head["full_name"].truthy() &&
                        head["full_name"].to_string() == base["full_name"].to_string();
    // A payload that somebody has written for a local run may name no repository at all.
    const bool names_none = !head.truthy() && !base.truthy();
    if (is_own || names_none || (!base.truthy() && !is_foreign(head))) return Origin::repository;
    return github["event_name"].to_string() == "pull_request_target" ? Origin::triggered_by_fork
                                                                     : Origin::fork;
  }
  const auto& run = event["workflow_run"];
  const bool follows_fork =
      run.members().contains("head_repository") && is_foreign(run["head_repository"]);
  // A comment does not say whose pull request it is on.
  return follows_fork || event["issue"]["pull_request"].truthy() ? Origin::triggered_by_fork
                                                                 : Origin::repository;
}

}  // namespace stoker::executor::fresh
