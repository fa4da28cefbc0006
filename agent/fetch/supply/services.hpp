#pragma once

#include "agent/fetch/cache/cache.hpp"
#include "agent/fetch/supply/handover.hpp"
#include "agent/job/gateway.hpp"
#include "agent/job/work_order.hpp"

namespace stoker::fetch {

// What answers, on the real machine, the supplier of one job in a fresh one. Programs get
// `environment`, and `cache` is the shared one. The loop, the order and the cache must outlive the
// services, and those their calls. The caller closes the cache and removes the handover folder.
Gateway::Services supply_services(EventLoop& loop, const WorkOrder& order, StringMap environment,
                                  Cache& cache, Handover handover);

}  // namespace stoker::fetch
