#include "agent/cli/job_table.hpp"

#include <algorithm>
#include <array>

#include "common/time.hpp"

namespace stoker::cli {
namespace {

using Row = std::array<std::string, 5>;

std::string time_taken(const queue::JobRecord& job) {
  using namespace std::chrono;
  const auto started = parse_timestamp(job.started_at);
  if (!started) return "-";
  const auto taken = parse_timestamp(job.completed_at).value_or(WallClock::now()) - *started;
  return format_duration(taken < 1s ? ceil<Duration>(taken) : round<seconds>(taken));
}

}  // namespace

std::string printable(std::string_view text) {
  std::string safe(text);
  std::ranges::replace_if(safe, [](unsigned char c) { return c < ' ' || c == 0x7F; }, ' ');
  return safe;
}

std::string job_table(const std::vector<queue::JobRecord>& jobs) {
  std::vector<Row> rows{{"JOB", "RUN", "STATUS", "TIME", "NAME"}};
  for (const auto& job : jobs) {
    const auto status = job.result ? name_of(job.result->conclusion) : name_of(job.state);
    rows.push_back(
        {concat(job.number), concat(job.run), std::string(status), time_taken(job), job.name});
    if (job.result && !job.result->reason.empty())
      rows.push_back({"", "", "", "", "  " + job.result->reason});
  }
  std::array<std::size_t, std::tuple_size_v<Row> - 1> widths{};
  for (const auto& row : rows) {
    for (std::size_t i = 0; i < widths.size(); ++i)
      widths.at(i) = std::max(widths.at(i), row.at(i).size());
  }
  std::string table;
  for (const auto& row : rows) {
    for (std::size_t i = 0; i < widths.size(); ++i) {
      table.append(row.at(i)).append(widths.at(i) + 2 - row.at(i).size(), ' ');
    }
    table.append(printable(row.back())).append("\n");
  }
  return table;
}

}  // namespace stoker::cli
