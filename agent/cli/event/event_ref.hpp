#pragma once

#include "agent/cli/event/prediction.hpp"

// Which refs an event is about. Pure.
namespace stoker::cli {

// What --ref and --base say. Each is whole, bare or empty.
struct RefChoice {
  std::string ref;
  std::string base;
};

// Whether the event has a branch that is to be merged into another.
bool is_about_pull_request(const LocalEvent& event);
// Whether its ref is the one that is pushed, unless something names another.
bool runs_on_pushed_ref(std::string_view event);

// Sets the refs and the pull request's number, and no commit.
Result<Prediction> refs_of(const LocalEvent& event, const fetch::Clone& clone,
                           const RefChoice& choice);

}  // namespace stoker::cli
