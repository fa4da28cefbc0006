#pragma once

#include "agent/worker/job/running_job.hpp"

namespace stoker::worker {

inline constexpr std::string_view kRecoveryStep = "Recover job";

// Finds out from a job's own log why it did not succeed. Make it before the job begins.
class PostMortem {
 public:
  explicit PostMortem(RunningJob& job);

  // At once, before any clean-up has freed space.
  void note_failure();
  // A failure's diagnosis is also logged.
  std::optional<Diagnosis> explain(StepLog& log, Conclusion conclusion);

 private:
  Result<std::optional<Diagnosis>> read_back(Conclusion conclusion);

  RunningJob& job_;
  std::int64_t earlier_memory_kills_;
  std::string shortage_;
};

}  // namespace stoker::worker
