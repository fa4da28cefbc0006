#pragma once

#include "agent/fetch/supplier.hpp"

namespace stoker::fetch {

// Brings actions' repositories to this machine: as a job's server directs, or else through git.
class ActionFetcher {
 public:
  ActionFetcher(const Context& context, const Job& job) : context_(context), job_(job) {}

  Task<Result<std::vector<ResolvedAction>>> resolve(const std::vector<ActionReference>& actions);
  // From the cache, if it is there.
  Task<Result<ActionArchive>> obtain(const ResolvedAction& action);
  [[nodiscard]] Cache::Key key_for(const ResolvedAction& action) const;

 private:
  Task<Result<std::vector<ResolvedAction>>> ask_service(
      const std::vector<ActionReference>& actions);
  Task<Result<>> find_commit(ResolvedAction& action);
  Task<Result<>> ask_git(ResolvedAction& action);
  Task<Result<>> download(const ResolvedAction& action, const Path& folder);
  Task<Result<>> export_from_git(const ResolvedAction& action, const Path& folder);
  [[nodiscard]] std::string server_of(const ActionReference& action) const;

  const Context& context_;
  const Job& job_;
};

}  // namespace stoker::fetch
