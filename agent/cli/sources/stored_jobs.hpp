#pragma once

#include "agent/cli/sources/job_source.hpp"
#include "agent/journal/job_folder.hpp"

namespace stoker::cli {

// A source that reads the journals itself. One that derives from it only finds the records.
class StoredJobs : public JobSource {
 public:
  Result<std::string> jobs(const history::JobFilter& filter) final;
  Result<std::string> job(std::int64_t number) final;
  Result<std::string> run(std::int64_t number) final;
  Result<std::string> steps(std::int64_t number) final;
  Result<std::string> last_success(std::int64_t number) final;
  Result<std::string> stats(const history::JobFilter& filter) final;
  // A job that has not ended cannot be followed. That is an error, after what there is of its log.
  Result<> read_log(std::int64_t number, bool follow, const LogSink& sink) final;

 private:
  // See history::Database for what each gives. A number that is not known is an error.
  virtual Result<std::vector<history::JobRecord>> find(const history::JobFilter& filter) = 0;
  virtual Result<history::JobRecord> record(std::int64_t number) = 0;
  virtual Result<history::RunRecord> run_record(std::int64_t number) = 0;
  virtual Result<std::optional<history::JobRecord>> last_success_of(
      const history::JobRecord& found) = 0;
  virtual Result<std::vector<history::TimedJob>> timed_jobs(const history::JobFilter& filter) = 0;
  [[nodiscard]] virtual journal::JobFolder folder_of(const history::JobRecord& found) const = 0;
};

}  // namespace stoker::cli
