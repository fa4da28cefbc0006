#pragma once

#include <optional>

#include "agent/worker/step/active_step.hpp"

namespace stoker::worker {

// Keeps a job at a step that would fail it, until its user has decided.
class StepHolder {
 public:
  struct Release {
    std::optional<Step> retry;  // What to run in its place. Without it, the failure stands.
    Duration uncounted{};       // What time limits are to be put off by.
  };

  virtual ~StepHolder() = default;

  // `began` is when the try that has failed did.
  virtual Task<Release> hold(const ActiveStep& failed, Deadline began) = 0;
};

}  // namespace stoker::worker
