#include "agent/history/journals.hpp"

#include <algorithm>

#include "agent/history/records.hpp"
#include "agent/journal/job_folder.hpp"
#include "common/crypto/crypto.hpp"
#include "common/log.hpp"
#include "platform/file_facts.hpp"

namespace stoker::history {

Result<> set_aside_local_journals(const Path& jobs) {
  const auto entries = platform::list_directory(jobs);
  if (!entries) return success();
  const auto suffix = concat(".old-", random_hex(3));
  for (const auto& entry : *entries) {
    if (!is_local_id(entry.filename().string())) continue;
    const Path aside = entry.string() + suffix;
    log::warn(concat("The queue's database is gone. Moving an earlier job's journal to ",
                     aside.string()));
    STOKER_TRY(platform::move_file(entry, aside));
  }
  return success();
}

Result<int> prune_journals(const Path& jobs, Duration retention, std::uint64_t size,
                           const Strings& running) {
  struct Journal {
    std::chrono::nanoseconds age;
    std::uint64_t size;
    std::string name;
  };
  std::vector<Journal> journals;
  std::uint64_t total = 0;
  STOKER_LET(folders, platform::list_directory(jobs));
  for (const auto& path : folders) {
    const journal::JobFolder folder(path);
    const auto facts = platform::facts_of(path);
    // The runner's folder may be a project's, with a jobs/ of its own.
    if (!facts || !folder.holds_journal() ||
        std::ranges::count(running, path.filename().string()) > 0)
      continue;
    journals.push_back(
        {WallClock::now().time_since_epoch() - std::chrono::nanoseconds(facts->modified),
         platform::size_of(folder.log()) + platform::size_of(folder.events()),
         path.filename().string()});
    total += journals.back().size;
  }
  std::ranges::sort(journals, std::greater(), &Journal::age);
  int count = 0;
  for (const auto& journal : journals) {
    const bool is_due =
        (retention > Duration() && journal.age > retention) || (size > 0 && total > size);
    if (!is_due || journal.age < kShortestRetention) break;
    STOKER_TRY(platform::remove_tree(jobs / journal.name));
    total -= journal.size;
    ++count;
  }
  return count;
}

}  // namespace stoker::history
