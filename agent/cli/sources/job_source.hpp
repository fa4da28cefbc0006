#pragma once

#include <memory>

#include "agent/cli/command.hpp"
#include "agent/history/filter.hpp"
#include "agent/history/records.hpp"
#include "common/async/task.hpp"

namespace stoker::cli {

// Where the commands that look at jobs get their records and journals. Every call blocks, and gives
// as text the JSON that the control API has for it.
class JobSource {
 public:
  using LogSink = std::function<Result<>(std::string_view bytes)>;

  virtual ~JobSource() = default;

  virtual Result<std::string> jobs(const history::JobFilter& filter) = 0;
  virtual Result<std::string> job(std::int64_t number) = 0;
  virtual Result<std::string> run(std::int64_t number) = 0;
  virtual Result<std::string> steps(std::int64_t job) = 0;
  // The same job as it last passed before, or null.
  virtual Result<std::string> last_success(std::int64_t job) = 0;
  virtual Result<std::string> stats(const history::JobFilter& filter) = 0;
  // With `follow`, until the job has ended.
  virtual Result<> read_log(std::int64_t job, bool follow, const LogSink& sink) = 0;

  // A line for a person who is shown a job that has not ended, if that may be out of date.
  [[nodiscard]] virtual std::string caveat() const { return {}; }
};

// The daemon of --dir, or if none is running what it has left there. The runs that "stoker run" has
// kept if there has never been one, or with --runs.
Result<std::unique_ptr<JobSource>> open_job_source(const Arguments& arguments, EventLoop& loop);
Option runs_option();

Result<history::JobRecord> record_of(JobSource& source, std::int64_t job);

// One for each member of a filter that a user may give.
std::vector<Option> filter_options(std::string help_for_limit);
Result<history::JobFilter> filter_of(const Arguments& arguments, std::int64_t usual_limit);

}  // namespace stoker::cli
