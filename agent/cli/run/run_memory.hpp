#pragma once

#include "agent/cli/options/submission.hpp"
#include "agent/cli/sources/kept_runs.hpp"

// What a run leaves for "jobs", "logs", "why" and the next --failed.
namespace stoker::cli {

class RunKeeper {
 public:
  RunKeeper(const Arguments& arguments, const Submissions& submissions);

  // Takes the journals away, and gives the jobs the numbers that they have from now on. Returns a
  // line that says what can be done next, if a job has failed. A run goes unkept where it must.
  std::string keep(std::vector<history::RunRecord>& runs, const Path& journals) const;

 private:
  Path directory_;
  KeptRun run_;
};

struct Repeat {
  Arguments arguments;  // Those that are given now, and else the last run's.
  JobsByFile jobs;      // Empty if none failed or was cancelled.
};

// From the last run in this project, or the last that had the workflow that `arguments` name.
Result<Repeat> repeat_of_failures(const Arguments& arguments);

}  // namespace stoker::cli
