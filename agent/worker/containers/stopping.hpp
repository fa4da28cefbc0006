#pragma once

#include "agent/worker/containers/engine.hpp"

// Ending the engine's client leaves its work running, so signals have to be sent inside.
namespace stoker::worker::containers {

struct StepInside {
  std::string container;
  std::string mark;  // Its value of kStepMark.
  bool is_only_step = false;
};

// Ends one step of a job container. Earlier steps' helpers live on.
Task<> stop_step(const Engine& engine, RunningStep& step, StepInside inside,
                 platform::ProcessTree& client);

// Ends a container that runs one action.
Task<> stop_container(const Engine& engine, RunningStep& step, std::string container,
                      platform::ProcessTree& client);

}  // namespace stoker::worker::containers
