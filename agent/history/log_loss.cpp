#include "agent/history/log_loss.hpp"

#include <algorithm>

#include "agent/journal/reader.hpp"
#include "common/text/text.hpp"
#include "common/time.hpp"

namespace stoker::history {

// Each event has the log's size at its moment, and is written after that much of the log.
std::string loss_in_log(const journal::JobFolder& folder, std::optional<Conclusion> conclusion) {
  std::uint64_t reached = 0;
  std::uint64_t lost = 0;
  bool has_end = false;
  journal::EventReader events(folder);
  for (auto event = events.next(); event && *event; event = events.next()) {
    // A worker that cleans up goes on from wherever the log ends.
    lost += reached - std::min(reached, (*event)->log_offset);
    reached = (*event)->log_offset;
    has_end = std::holds_alternative<journal::JobEnded>((*event)->what);
  }
  const auto size = platform::size_of(folder.log());
  lost += reached - std::min(reached, size);
  if (lost > 0) {
    return concat("This log is incomplete: it was cut short on the runner's disk, and at least ",
                  lost, " byte(s) of it are lost.");
  }
  if (!conclusion || has_end) return {};
  if (size > 0) return "This log may be incomplete: the runner's record of the job's end is lost.";
  // One that is cancelled while it waits for a slot never has any.
  if (conclusion == Conclusion::cancelled) return {};
  return "The runner has no log of this job: it was removed or lost, or could not be written.";
}

std::string loss_in_log(const journal::JobFolder& folder, const JobRecord& job) {
  if (job.started_at.empty()) return {};
  return loss_in_log(folder, job.result ? std::optional(job.result->conclusion) : std::nullopt);
}

std::string warning_line(std::string_view loss) {
  return concat(timestamp_now(), " ##[warning]", loss, "\n");
}

}  // namespace stoker::history
