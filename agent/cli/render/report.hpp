#pragma once

#include "agent/cli/command.hpp"
#include "agent/journal/job_folder.hpp"
#include "agent/queue/local/records.hpp"

namespace stoker::cli {

// What `stoker run` leaves behind on request: each job's log, and a report in JSON.
class RunFiles {
 public:
  static std::vector<Option> options();
  // Makes the folders now, so that a wrong path is refused before anything runs.
  static Result<RunFiles> prepare(const Arguments& arguments);

  using FolderOf = std::function<journal::JobFolder(const queue::JobRecord&)>;
  [[nodiscard]] Result<> write(const std::vector<queue::JobRecord>& records, Conclusion conclusion,
                               const FolderOf& folder_of) const;

 private:
  Path log_directory_;
  Path report_;
};

}  // namespace stoker::cli
