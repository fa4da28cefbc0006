#pragma once

#include "agent/job/work_order.hpp"
#include "agent/journal/reader.hpp"
#include "agent/worker/output/step_log.hpp"

namespace stoker::worker {

// Finds out from a job's own log why it did not succeed. Make it before the job begins.
class PostMortem {
 public:
  using Adviser = std::function<std::string(std::string_view)>;

  // The readers are of the job's journal, from its start. `adviser` may be empty.
  PostMortem(const WorkOrder& order, journal::Reader& lines, journal::EventReader& events,
             std::optional<journal::Reader>& last_success, Adviser adviser);

  // At once, before any clean-up has freed space.
  void note_failure();
  // Call it once. A failure's diagnosis is also logged.
  std::optional<Diagnosis> explain(StepLog& log, Conclusion conclusion);

 private:
  Result<std::optional<Diagnosis>> read_back(JobLog& log, Conclusion conclusion);

  const WorkOrder& order_;
  journal::Reader& lines_;
  journal::EventReader& events_;
  std::optional<journal::Reader>& last_success_;
  Adviser adviser_;
  std::int64_t earlier_memory_kills_;
  std::string shortage_;
  std::string last_lines_;  // Of the step that failed.
};

}  // namespace stoker::worker
