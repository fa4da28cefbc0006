#pragma once

#include <functional>
#include <map>

#include "common/text/text.hpp"
#include "platform/files.hpp"

namespace stoker::store {

// The runs whose artifacts must not make room, as every process that shares a store sees them.
// A daemon's runs outlive it, and its queue on disk says which have not ended. Any other run ends
// with its process, which marks it by a lock that the system drops even after a kill.
//
// Every call blocks. Make them within a transaction of the catalog, so that no process takes a
// mark that is not yet locked for one that is dead.
class LiveRuns {
 public:
  // Gives the keys of the daemon's unfinished runs, whether or not it is running.
  using Queued = std::function<Result<Strings>()>;
  enum class Process : std::uint8_t { daemon, other };

  LiveRuns(const Path& store, Process process, Queued queued)
      : folder_(store / "live"), process_(process), queued_(std::move(queued)) {}

  // For a run of this process.
  Result<> mark(const std::string& run_key);
  [[nodiscard]] Result<Strings> keys() const;

 private:
  // Also removes the marks of processes that have ended.
  [[nodiscard]] Result<Strings> marked_keys() const;

  Path folder_;
  Process process_;
  Queued queued_;
  std::map<std::string, platform::File> marks_;
};

}  // namespace stoker::store
