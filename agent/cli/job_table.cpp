#include "agent/cli/job_table.hpp"

#include "agent/cli/table.hpp"
#include "common/time.hpp"

namespace stoker::cli {
namespace {

std::string time_taken(const queue::JobRecord& job) {
  using namespace std::chrono;
  const auto started = parse_timestamp(job.started_at);
  if (!started) return "-";
  const auto taken = parse_timestamp(job.completed_at).value_or(WallClock::now()) - *started;
  return format_duration(taken < 1s ? ceil<Duration>(taken) : round<seconds>(taken));
}

}  // namespace

std::string job_table(const std::vector<queue::JobRecord>& jobs) {
  std::vector<Strings> rows{{"JOB", "RUN", "STATUS", "TIME", "NAME"}};
  for (const auto& job : jobs) {
    const auto status = job.result ? name_of(job.result->conclusion) : name_of(job.state);
    rows.push_back(
        {concat(job.number), concat(job.run), std::string(status), time_taken(job), job.name});
    if (job.result && !job.result->reason.empty())
      rows.push_back({"", "", "", "", "  " + job.result->reason});
  }
  return table_of(rows);
}

}  // namespace stoker::cli
