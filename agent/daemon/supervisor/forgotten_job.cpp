#include "agent/daemon/supervisor/forgotten_job.hpp"

namespace stoker::daemon {
namespace {

class ForgottenJob final : public queue::Lease {
 public:
  using Lease::Lease;

  Task<Result<>> complete(JobResult /*result*/) override { co_return success(); }
};

}  // namespace

queue::LeasePtr lease_on_forgotten_job(std::string id, queue::Reservation reservation) {
  queue::Assignment assignment{.id = std::move(id), .submitter = queue::Submitter::unknown};
  auto& job = assignment.job;
  job.name = "a job whose record is lost";
  // A worker that cleans up needs a workspace, and so a repository.
  job.contexts = Object{{"github", Object{{"repository", "unknown/unknown"}}}};
  job.awaits_clearance = true;  // Which it never gets.
  auto lease = std::make_shared<ForgottenJob>(std::move(assignment), std::move(reservation));
  lease->cancel({"The runner has lost its record of the job, and so cannot report on it."});
  return lease;
}

}  // namespace stoker::daemon
