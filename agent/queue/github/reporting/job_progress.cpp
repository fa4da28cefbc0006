#include "agent/queue/github/reporting/job_progress.hpp"

#include "common/crypto/crypto.hpp"
#include "common/time.hpp"

namespace stoker::queue::github {

std::string step_id(std::string_view job_id, const journal::StepState& step) {
  if (!step.key.empty()) return step.key;
  const auto hex = sha256_hex(concat(job_id, "/", step.number));
  return concat(hex.substr(0, 8), "-", hex.substr(8, 4), "-4", hex.substr(12, 3), "-a",
                hex.substr(15, 3), "-", hex.substr(18, 12));
}

Result<std::string> JobProgress::summary_of(const journal::StepState& step,
                                            std::size_t most) const {
  std::string summary;
  for (const auto cursor : step.summaries) {
    if (summary.size() > most) break;
    STOKER_LET(event, journal::EventReader(folder_, cursor).next());
    if (const auto* summarized = event ? std::get_if<journal::Summarized>(&event->what) : nullptr)
      summary += summarized->markdown;
  }
  return summary;
}

// The log is measured first. A step's bounds are written before any byte that follows them.
Result<std::vector<int>> JobProgress::catch_up() {
  const auto size = platform::size_of(log_);
  std::vector<int> changed;
  while (true) {
    const auto cursor = events_.cursor();
    STOKER_LET(event, events_.next());
    if (!event) break;
    ++events_read_;
    if (const auto change = tracker_.apply(std::move(*event), cursor))
      changed.push_back(change->step);
  }
  log_size_ = size;
  return changed;
}

std::vector<int> JobProgress::close() {
  closed_ = true;
  return tracker_.close(timestamp_now());
}

}  // namespace stoker::queue::github
