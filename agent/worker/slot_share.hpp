#pragma once

#include "agent/executor/fresh/layout.hpp"
#include "agent/job/work_order.hpp"

// The worker's side of sharing a machine between slots.
namespace stoker::worker {

// How CUDA and ROCm are told of the share's GPUs. Both count only those that they can open.
StringMap gpu_variables(const SlotShare& share, bool are_others_hidden);

// Before anything is started or forked, and with the daemon's rights. It enters the job's limits,
// claims its network, and gives it its variables. If a limit cannot be set, the job is refused.
void take_slot_share(WorkOrder& order, Environment& runners);

// Leaves the other slots' GPUs out of a fresh machine.
void hide_other_gpus(const SlotShare& share, executor::fresh::Layout& layout);

}  // namespace stoker::worker
