#pragma once

#include "agent/daemon/api/page_address.hpp"
#include "agent/daemon/reloader.hpp"
#include "agent/daemon/servers.hpp"
#include "agent/queue/local/local_queue.hpp"
#include "agent/store/entry.hpp"
#include "common/async/off_loop.hpp"
#include "common/http/server.hpp"

namespace stoker::daemon {

// Each may do all that those before it may.
enum class Access : std::uint8_t { anyone, viewer, owner };

// The routes behind the commands and the page.
class ControlApi {
 public:
  struct Parts {
    history::History& history;
    queue::LocalQueue& queue;
    const ServerQueues& servers;
    Supervisor& supervisor;
    Reloader& reloader;
    const Metrics& metrics;
    const settings::Settings& settings;
    PageAddress& page;
  };

  // Of the requests that last as long as a job or a wait. The server must allow more connections
  // than that, so that there is always room for the others.
  static constexpr std::size_t kMostFollowers = 256;

  explicit ControlApi(const Parts& parts);

  Task<http::Response> answer(const http::Request& request, Access access, http::Caller& caller);

 private:
  struct Call;
  using Reply = Task<Result<std::string>>;

  Reply health(const Call& call);
  Reply readiness(const Call& call);
  Reply metrics(const Call& call);
  Reply status(const Call& call);
  Reply await_change(const Call& call);
  Reply drain(const Call& call);
  Reply pause(const Call& call);
  Reply resume(const Call& call);
  Reply reload(const Call& call);
  Reply renew_page(const Call& call);
  Reply show_page_salt(const Call& call);
  Reply submit(const Call& call);
  Reply show_run(const Call& call);
  Reply list_artifacts(const Call& call);
  Reply download_artifact(const Call& call);
  Reply list_jobs(const Call& call);
  Reply list_filter_values(const Call& call);
  Reply list_slots(const Call& call);
  Reply show_stats(const Call& call);
  Reply show_last_success(const Call& call);
  Reply show_job(const Call& call);
  Reply show_steps(const Call& call);
  Reply cancel_job(const Call& call);
  Reply cancel_run(const Call& call);
  Reply show_log(const Call& call);

  Task<Result<Status>> current_status();
  Task<Result<std::vector<store::Entry>>> artifacts_of(std::string run_key);
  Task<> begin_stream(const Call& call);
  Task<Result<history::RunRecord>> follow_run(const Call& call, history::RunRecord run);

  history::History& history_;
  queue::LocalQueue& queue_;
  const ServerQueues& servers_;
  Supervisor& supervisor_;
  Reloader& reloader_;
  const Metrics& metrics_;
  const settings::Settings& settings_;
  PageAddress& page_;
  Path jobs_directory_;
  Strand disk_;
  std::size_t followers_ = 0;
  std::string started_at_ = timestamp_now();
};

http::Response refusal(int status, const Error& error);

}  // namespace stoker::daemon
