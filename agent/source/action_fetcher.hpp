#pragma once

#include "agent/job/action_reference.hpp"
#include "agent/job/job.hpp"
#include "common/http/client.hpp"
#include "platform/path.hpp"

namespace stoker::source {

struct ResolvedAction {
  std::string repository;
  std::string commit;
  std::string archive_url;
  std::string token;
};

// Brings actions' repositories to this machine, as a job's server directs.
class ActionFetcher {
 public:
  ActionFetcher(http::Client& client, const Job& job, Path cache, Abort& abort)
      : client_(client), job_(job), cache_(std::move(cache)), abort_(abort) {}

  // In the order of `actions`. Every job asks anew, since this is where access is checked.
  Task<Result<std::vector<ResolvedAction>>> resolve(const std::vector<ActionReference>& actions);

  // Archives are kept by commit, and each job unpacks its own, because actions change their
  // folders.
  Task<Result<>> unpack(const ResolvedAction& action, const Path& into);

 private:
  Task<Result<>> download(const ResolvedAction& action, const Path& file);

  http::Client& client_;
  const Job& job_;
  Path cache_;
  Abort& abort_;
};

}  // namespace stoker::source
