#pragma once

#include "agent/daemon/servers.hpp"
#include "agent/daemon/supervisor.hpp"
#include "agent/queue/local/local_queue.hpp"
#include "common/http/server.hpp"

namespace stoker::daemon {

// The routes behind `submit`, `jobs`, `logs`, `cancel`, `status` and `drain`.
class ControlApi final : public http::Handler {
 public:
  ControlApi(queue::LocalQueue& queue, const ServerQueues& servers, Supervisor& supervisor,
             std::string runner_name, std::string token);

  Task<http::Response> handle(const http::Request& request, http::Caller& caller) override;

 private:
  struct Call;
  using Reply = Task<Result<std::string>>;

  Reply status(const Call& call);
  Reply drain(const Call& call);
  Reply submit(const Call& call);
  Reply show_run(const Call& call);
  Reply list_jobs(const Call& call);
  Reply show_job(const Call& call);
  Reply cancel_job(const Call& call);
  Reply show_log(const Call& call);

  Task<> begin_stream(const Call& call);
  Task<Result<queue::RunRecord>> follow_run(const Call& call, queue::RunRecord run);

  queue::LocalQueue& queue_;
  const ServerQueues& servers_;
  Supervisor& supervisor_;
  std::string runner_name_;
  std::string token_;
  std::string started_at_ = timestamp_now();
};

}  // namespace stoker::daemon
