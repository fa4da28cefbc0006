#pragma once

#include "agent/executor/fresh/layout.hpp"
#include "agent/job/gateway.hpp"
#include "agent/worker/job/hook_runner.hpp"

// Hooks are the operator's, and run on the real machine.
namespace stoker::worker {

// All of the arguments must outlive the services.
Gateway::Services hook_services(HookRunner& hooks, const executor::fresh::Layout& layout,
                                const Job& job);
std::unique_ptr<HookRunner> make_outside_hook_runner(Gateway& gateway);

}  // namespace stoker::worker
