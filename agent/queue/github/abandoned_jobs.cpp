#include "agent/queue/github/abandoned_jobs.hpp"

#include "agent/queue/github/job_message.hpp"
#include "agent/queue/registration_folders.hpp"
#include "agent/wire/wire.hpp"
#include "platform/files.hpp"

namespace stoker::queue::github {
namespace {

class AbandonedJob final : public Lease {
 public:
  AbandonedJob(Assignment job, Reservation place, remote::StateFile record)
      : Lease(std::move(job), std::move(place)), record_(std::move(record)) {
    assignment().job.awaits_clearance = true;  // Which it never gets.
    cancel({"The job is over at GitHub.", true});
  }

  Task<Result<>> complete(JobResult /*result*/) override {
    record_.erase();
    co_return success();
  }

 private:
  remote::StateFile record_;
};

Path path_aside(const Path& folder, std::string_view id) {
  return task_state_folder(folder) / concat(id, ".json");
}

}  // namespace

Result<std::string> assignment_in(const Value& record) {
  auto id = record["assignment"].to_string();
  if (id.starts_with("github-") && id.find_first_of("/\\") == std::string::npos) return id;
  return input_error("it does not name the job's folder");
}

Result<> set_record_aside(const Path& folder, std::string_view id) {
  STOKER_TRY(platform::make_private_directory(task_state_folder(folder)));
  return platform::rename(job_state_file(folder), path_aside(folder, id));
}

remote::StateFile record_set_aside(const Path& folder, std::string_view id) {
  return remote::StateFile(path_aside(folder, id));
}

Result<std::vector<LeasePtr>> resume_abandoned_jobs(const Path& folder, const SlotPermit& permit) {
  std::vector<LeasePtr> leases;
  if (!platform::is_folder(task_state_folder(folder))) return leases;
  STOKER_LET(paths, platform::list_directory(task_state_folder(folder)));
  for (const auto& path : paths) {
    const remote::StateFile file(path);
    const auto resume_job = [&](const Value& record) -> Result<> {
      STOKER_LET(message, wire::read(record["message"].to_string()));
      STOKER_LET(address, address_in(message));
      STOKER_LET(id, assignment_in(record));
      Assignment assignment{id, job_in(message, address)};
      leases.push_back(
          std::make_shared<AbandonedJob>(std::move(assignment), permit.reserve_next(), file));
      return success();
    };
    STOKER_TRY(file.load("job", resume_job));
  }
  return leases;
}

}  // namespace stoker::queue::github
