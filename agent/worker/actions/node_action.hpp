#pragma once

#include <map>

#include "agent/worker/actions/action_library.hpp"

namespace stoker::worker {

// Runs JavaScript actions, and finds each version of Node.js once.
class NodeActions {
 public:
  NodeActions(const Job& job, const Supplies& supplies) : job_(job), supplies_(supplies) {}

  // The stage that `step` is in.
  Task<Result<Conclusion>> run(ActiveStep& step, const LoadedAction& action);

 private:
  Task<Result<Path>> node_for(ActiveStep& step, const std::string& runtime);

  const Job& job_;
  const Supplies& supplies_;
  std::map<int, Path> nodes_;  // By major version.
};

}  // namespace stoker::worker
