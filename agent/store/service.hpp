#pragma once

#include <memory>

#include "agent/job/job.hpp"
#include "agent/settings/store_limits.hpp"
#include "agent/store/grant.hpp"
#include "agent/store/live_runs.hpp"
#include "common/async/task.hpp"
#include "platform/path.hpp"

namespace stoker::store {

// The artifact and cache services that the real actions talk to, on a port of their own. It does
// not listen, and touches no file, until a job is admitted.
class Service {
 public:
  struct Options {
    Path folder;
    settings::StoreLimits limits;
    std::string host = "127.0.0.1";
    // Keeps the port and the jobs' tokens for the next process. Only one at a time may do so.
    bool survives_restart = false;
    LiveRuns::Queued queued_runs;
  };

  Service(EventLoop& loop, Options options);
  ~Service();

  // Gives the job a token, and the variables that lead its actions here. A job that an earlier
  // process admitted is given the same again, and all such must be before the first is dismissed.
  Result<> admit(const Grant& grant, Job& job, const Path& job_folder = {});
  // Await it between admitting a job and starting it.
  Task<> save_tokens();
  // The job's token is void from now on, and its unfinished uploads go.
  Task<> dismiss(std::string job);
  // Await it before the service goes.
  Task<> stop();

 private:
  class Listener;

  EventLoop& loop_;
  Options options_;
  std::unique_ptr<Listener> listener_;
};

}  // namespace stoker::store
