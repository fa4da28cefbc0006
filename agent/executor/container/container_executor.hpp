#pragma once

#include "agent/executor/container/engine/engine_client.hpp"
#include "agent/executor/executor.hpp"

namespace stoker::executor {

// Adds a job's container, services and Docker actions to `host`, which runs all the rest. The
// engine is not touched until one is needed. Every argument must outlive the result.
std::unique_ptr<Executor> make_container_executor(EventLoop& loop, const WorkOrder& order,
                                                  const Environment& runners, Executor& host,
                                                  containers::EngineClient& client);

}  // namespace stoker::executor
