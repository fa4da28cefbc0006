#pragma once

// All that the supervisor asks of the machine. host.hpp has the real parts.

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "agent/queue/lease.hpp"

namespace stoker::daemon {

// A job in a slot.
class ActiveJob {
 public:
  virtual ~ActiveJob() = default;

  // Gives a result whatever happens.
  virtual Task<JobResult> run() = 0;
  // Both may come before run(). A second request with force kills the worker.
  virtual void cancel(const journal::CancelRequest& request) = 0;
  virtual void grant_clearance() = 0;

  [[nodiscard]] virtual int slot() const = 0;
  // From then on the journal is complete.
  [[nodiscard]] virtual bool ended() const = 0;
  // Notified when the journal has grown or the job has ended.
  virtual Notifier& progress() = 0;
};

class Workers {
 public:
  virtual ~Workers() = default;

  // Before all else.
  virtual Result<> prepare() = 0;
  // Nothing if no worker was ever told of the job. A damaged one is of Fault::input.
  [[nodiscard]] virtual Result<std::optional<journal::Ticket>> ticket_of(
      const std::string& id) const = 0;
  // The jobs besides those that an earlier daemon began and did not see to their end.
  virtual Strings unfinished_besides(const Strings& known) = 0;
  // For a job whose worker cannot be found, and may yet be running.
  virtual void abandon(const std::string& id) = 0;
  // Its queue has its result, and will never hand it out again.
  virtual void forget(const std::string& id) = 0;
  // Takes the job out of the assignment. With a ticket, it adopts the worker that an earlier daemon
  // started, in the ticket's slot.
  virtual std::shared_ptr<ActiveJob> assign(queue::Assignment& assignment, int slot,
                                            std::optional<journal::Ticket> ticket) = 0;
};

// Why no job could run at all. Empty if one could.
struct Obstacle {
  std::string what;
  bool is_lack_of_room = false;
};

// A glance writes nothing, so it misses a quota that is used up.
enum class Scrutiny : std::uint8_t { glance, trial };

// The disks that jobs write to.
class Disks {
 public:
  virtual ~Disks() = default;

  // Cheap. Empty if there is room.
  virtual std::string shortage() = 0;
  virtual Obstacle obstacle(Scrutiny scrutiny) = 0;
  // Removes caches, and the workspaces of all other slots.
  virtual Task<Result<>> evict(std::vector<int> busy_slots) = 0;
};

// The artifact and cache services.
class JobServices {
 public:
  virtual ~JobServices() = default;

  // Gives the job what leads its actions to them, if it needs that.
  virtual Result<> admit(queue::Assignment& assignment) = 0;
  // Between admitting a job and running it.
  virtual Task<> save_tokens() = 0;
  virtual Task<> dismiss(std::string id) = 0;
  virtual Task<> stop() = 0;
};

}  // namespace stoker::daemon
