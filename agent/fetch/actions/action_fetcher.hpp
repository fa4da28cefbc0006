#pragma once

#include "agent/fetch/context.hpp"
#include "agent/job/action_reference.hpp"

namespace stoker::fetch {

struct ResolvedAction {
  ActionReference reference;
  std::string commit;
  std::string archive_url;  // Empty if it comes through git.
  std::string token;
};

// Brings actions' repositories to this machine: as a job's server directs, or else through git.
class ActionFetcher {
 public:
  ActionFetcher(const Context& context, const Job& job) : context_(context), job_(job) {}

  // In the order of `actions`. Every job asks anew, since this is where access is checked.
  Task<Result<std::vector<ResolvedAction>>> resolve(const std::vector<ActionReference>& actions);
  // Archives are kept by commit, and each job unpacks its own, because actions change their
  // folders.
  Task<Result<>> unpack(const ResolvedAction& action, const Path& into);

 private:
  Task<Result<std::vector<ResolvedAction>>> ask_service(
      const std::vector<ActionReference>& actions);
  Task<Result<>> ask_git(ResolvedAction& action);
  Task<Result<>> download(const ResolvedAction& action, const Path& folder);
  Task<Result<>> export_from_git(const ResolvedAction& action, const Path& folder);
  [[nodiscard]] std::string server_of(const ActionReference& action) const;

  const Context& context_;
  const Job& job_;
};

}  // namespace stoker::fetch
