#pragma once

#include "agent/executor/container/engine/engine.hpp"

namespace stoker::executor::containers {

// Gives the engine's account of the container once it is healthy. With no health check, it is so
// unless it has failed. An error continues the sentence "The service NAME ...".
// The deadline follows from `limit`, which an error names.
Task<Result<Value>> wait_until_healthy(const Engine& engine, std::string container,
                                       Deadline deadline, Duration limit, StopToken& stop);

}  // namespace stoker::executor::containers
