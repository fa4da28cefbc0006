#pragma once

#include <functional>
#include <string>
#include <vector>

#include "agent/worker/actions/action_library.hpp"
#include "agent/worker/step/step_runner.hpp"

namespace stoker::worker {

// Brings what the user has edited into a job that is held.
class Edits {
 public:
  // To whoever has asked for the retry.
  using Say = std::function<void(const std::string&)>;

  // The gateway is null on the real machine.
  Edits(const Job& job, Gateway* gateway, const Supplies& supplies, StepRunner& runner,
        ActionLibrary& library)
      : job_(job), gateway_(gateway), supplies_(supplies), runner_(runner), library_(library) {}

  // Gives the step as it is written now, ready to be run again.
  Task<Result<Step>> take_in(const ActiveStep& failed, const Say& say, StopToken& stop);

 private:
  Task<Result<Step>> take_in_as(ActiveStep& own, const ActiveStep& failed, const Say& say);
  Task<Result<Step>> read_again(const ActiveStep& failed, const Say& say, StopToken& stop);

  const Job& job_;
  Gateway* gateway_;
  const Supplies& supplies_;
  StepRunner& runner_;
  ActionLibrary& library_;
};

}  // namespace stoker::worker
