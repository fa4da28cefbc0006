#pragma once

#include "agent/worker/containers/engine.hpp"

namespace stoker::worker::containers {

// Gives the engine's account of the container once it is healthy. With no health check, it is so
// unless it has failed. An error continues the sentence "The service NAME ...".
Task<Result<Value>> wait_until_healthy(const Engine& engine, RunningStep& step,
                                       std::string container, Deadline deadline);

}  // namespace stoker::worker::containers
