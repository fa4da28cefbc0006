#pragma once

#include <vector>

#include "agent/queue/lease.hpp"

namespace stoker::queue {

// Where jobs come from. Their results go back through their leases, which must not outlive it.
class Queue {
 public:
  virtual ~Queue() = default;

  // The jobs that an earlier daemon took and did not finish. The daemon may yet refuse to start,
  // and then drops them untouched.
  virtual Task<Result<std::vector<LeasePtr>>> resume(SlotPermit permit) = 0;

  // Waits for a job. It is called again at once, whatever the demand, since a server may have to be
  // listened to while its jobs run. With null, or an error of Fault::input, the queue has ended.
  // Once the demand is closed it must end, at the latest when its leases are complete.
  virtual Task<Result<LeasePtr>> acquire(SlotPermit permit) = 0;

  // Once the demand is closed: whether a job may still be on its way that is not yet on disk.
  [[nodiscard]] virtual bool is_receiving() const { return false; }

  // From now on, a server that does not answer is not waited for.
  virtual void stop_retrying() {}
};

}  // namespace stoker::queue
