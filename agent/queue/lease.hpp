#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "agent/job/job.hpp"
#include "agent/job/result.hpp"
#include "agent/journal/job_folder.hpp"
#include "agent/queue/slots.hpp"
#include "common/async/task.hpp"

namespace stoker::queue {

// The allow-lists apply to a server's jobs. Whoever can submit on this machine owns the runner.
// It is unknown for a job whose record is lost.
enum class Submitter : std::uint8_t { server, owner, unknown };

struct Assignment {
  std::string id;  // Unique among all queues and over restarts. It names the job's folder.
  Job job;
  std::string runner_name;  // If the queue knows this runner by a name of its own.
  // If set, the daemon gives the job a cache service. It is the same for all jobs of a run, and
  // never comes again.
  std::string run_key;
  bool needs_artifact_service = false;  // Besides that.
  Submitter submitter = Submitter::server;
  std::string url;  // Of its run's page on its server.
};

// A job, from when a queue hands it out until the queue has its result. The daemon owns it, and
// the queue keeps at most a weak pointer.
class Lease {
 public:
  // What the queue has to say to whoever runs the job.
  struct Holder {
    std::function<void(const journal::CancelRequest&)> on_cancel;
    std::function<void()> on_clearance;
  };

  Lease(Assignment assignment, Reservation reservation);
  Lease(const Lease&) = delete;
  Lease& operator=(const Lease&) = delete;
  virtual ~Lease() = default;

  [[nodiscard]] const std::string& id() const { return assignment_.id; }
  // The daemon moves the job out of it when it begins.
  Assignment& assignment() { return assignment_; }
  Reservation& reservation() { return reservation_; }

  // The queue may call these at any time, and more than once.
  void cancel(const journal::CancelRequest& request);
  // The job is surely this runner's. Only then does a job with Job::awaits_clearance run any code.
  // It cannot be taken back: a job that is lost later is cancelled.
  void grant_clearance();

  // The first request, or the first with force.
  [[nodiscard]] const std::optional<journal::CancelRequest>& cancellation() const {
    return cancellation_;
  }
  // The holder hears at once of what was said before. An empty one hears nothing.
  void set_holder(Holder holder);

  virtual void journal_grew() {}
  // The slot stays reserved until it has returned. After an error the daemon may try again.
  virtual Task<Result<>> complete(JobResult result) = 0;

 private:
  Assignment assignment_;
  Reservation reservation_;
  std::optional<journal::CancelRequest> cancellation_;
  bool is_cleared_ = false;
  Holder holder_;
};

using LeasePtr = std::shared_ptr<Lease>;

}  // namespace stoker::queue
