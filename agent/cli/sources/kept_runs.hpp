#pragma once

#include "agent/cli/command.hpp"
#include "agent/history/records.hpp"
#include "agent/journal/job_folder.hpp"

namespace stoker::cli {

// What one "stoker run" did. It holds no secret.
struct KeptRun {
  std::string project;
  Arguments arguments;  // Those that may be kept, with whole paths.
  Strings withheld;     // The flags that it had besides.
  Strings files;        // The resolved path of each run's workflow.
  std::vector<history::RunRecord> runs;
  std::uint64_t size = 0;  // Of its journals.
};

// The latest of those, each in an owner-only folder that is named after its first job. Jobs are
// numbered on from one to the next, and a run has the number of its first job.
class KeptRuns {
 public:
  struct Limits {
    std::size_t count = 50;
    std::uint64_t size = std::uint64_t{512} * 1024 * 1024;
    std::uint64_t one_log = std::uint64_t{64} * 1024 * 1024;
  };

  explicit KeptRuns(const Path& runner_folder);
  KeptRuns(const Path& runner_folder, Limits limits);

  // Takes the folder of journals away. The run's jobs count from 1 so far. Gives the number that
  // the first has from now on.
  [[nodiscard]] Result<std::int64_t> add(KeptRun run, const Path& journals) const;

  // Those numbers, the latest first.
  [[nodiscard]] std::vector<std::int64_t> list() const;
  // Nothing if it is damaged, in a newer format, or has just been removed.
  [[nodiscard]] std::optional<KeptRun> read(std::int64_t first) const;
  [[nodiscard]] journal::JobFolder folder_of(std::int64_t first, std::int64_t job) const;

 private:
  [[nodiscard]] Result<std::uint64_t> trim_journals(const KeptRun& run, const Path& journals) const;
  [[nodiscard]] Result<std::int64_t> claim_numbers(const Path& journals) const;
  void prune(bool by_size) const;

  Path root_;
  Limits limits_;
};

}  // namespace stoker::cli
