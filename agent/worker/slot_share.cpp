#include "agent/worker/slot_share.hpp"

#include <algorithm>

#include "platform/files.hpp"
#include "platform/job_limits.hpp"
#include "platform/private_network.hpp"

namespace stoker::worker {
namespace {

// A UUID means the same everywhere: in a container, and whichever GPUs can be opened.
const Strings& surest_names(const SlotShare& share) {
  return share.gpu_uuids.empty() ? share.gpus : share.gpu_uuids;
}

void enter_limits(WorkOrder& order) {
  const auto& settings = order.settings;
  const platform::JobLimits limits{settings.memory_limit, settings.cpu_limit,
                                   settings.process_limit};
  if (!limits.any() && !order.share.has_cgroup) return;
  const auto limited = platform::limit_self(order.tracking_id, limits);
  if (limited) return;
  if (limits.any()) {
    order.job.refusal = limited.error().during("The job's limits cannot be enforced").one_line();
  } else {
    order.job.set_up_notes.push_back(
        limited.error().during("It has no equal share of processor time").one_line());
  }
}

void claim_ports(WorkOrder& order) {
  auto why_shared = order.share.why_ports_are_shared;
  if (!order.share.network.empty()) {
    const auto claimed = platform::claim_network(order.share.network);
    if (claimed) order.job.set_up_notes.emplace_back("Ports: its own");
    if (!claimed) why_shared = claimed.error().one_line();
  }
  if (!why_shared.empty())
    order.job.set_up_notes.push_back("Ports: shared with other jobs, because " + why_shared);
}

}  // namespace

StringMap gpu_variables(const SlotShare& share, bool are_others_hidden) {
  if (share.gpus.empty()) return {};
  auto visible = are_others_hidden ? surest_names(share) : share.gpus;
  if (are_others_hidden && share.gpu_uuids.empty()) {
    for (std::size_t i = 0; i < visible.size(); ++i) visible[i] = concat(i);
  }
  // CUDA would else count the fastest first.
  return {{"CUDA_DEVICE_ORDER", "PCI_BUS_ID"},
          {"CUDA_VISIBLE_DEVICES", join(visible, ",")},
          {"HIP_VISIBLE_DEVICES", join(visible, ",")},
          {"RUNNER_GPUS", join(share.gpus, ",")}};
}

void take_slot_share(WorkOrder& order, Environment& runners) {
  const auto& share = order.share;
  order.job.step_variables.set("RUNNER_SLOT", concat(order.slot));
  if (!share.gpus.empty()) {
    runners.erase("ROCR_VISIBLE_DEVICES");  // HIP would count within it.
    order.settings.containers.gpus = surest_names(share);
    order.job.set_up_notes.push_back("GPUs: " + join(share.gpus, ", "));
  }
  for (const auto& variables : {share.variables, gpu_variables(share, false)}) {
    runners.set_all(variables);
    order.settings.isolation.environment.set_all(variables);
  }
  if (!order.cause_of_death.empty()) return;
  enter_limits(order);
  claim_ports(order);
}

void hide_other_gpus(const SlotShare& share, executor::fresh::Layout& layout) {
  const auto& devices = share.other_gpu_devices;
  const auto is_there = [](const std::string& device) { return platform::path_exists(device); };
  if (layout.plan.level == platform::IsolationLevel::basic ||
      std::ranges::none_of(devices, is_there))
    return;
  for (const auto& device : devices)
    layout.plan.mounts.push_back({platform::Mount::Kind::hidden, device});
  layout.environment.set_all(gpu_variables(share, true));
}

}  // namespace stoker::worker
