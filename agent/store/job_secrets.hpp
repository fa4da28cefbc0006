#pragma once

#include "agent/job/job.hpp"
#include "common/result.hpp"
#include "platform/path.hpp"

namespace stoker::store {

// What must be hidden in the names that a job chooses.
class JobSecrets {
 public:
  JobSecrets() = default;
  // What the job masks while it runs is read from its folder, if it has one.
  JobSecrets(const Job& job, Path job_folder);

  // It blocks.
  [[nodiscard]] Result<std::string> masked(std::string_view name) const;

 private:
  Strings given_;
  Path job_folder_;
};

}  // namespace stoker::store
