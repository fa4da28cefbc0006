#include "agent/cli/sources/daemon_source.hpp"

#include "common/json.hpp"

namespace stoker::cli {
namespace {

class DaemonSource final : public JobSource {
 public:
  explicit DaemonSource(DaemonClient client) : client_(std::move(client)) {}

  Result<std::string> jobs(const history::JobFilter& filter) override {
    const auto query = history::query_for(filter);
    STOKER_LET(reply, client_.get("/v1/jobs?" + query));
    if (query == history::query_for({.limit = filter.limit})) return std::move(reply);
    // One that still runs after an upgrade would pass over the filter without a word.
    STOKER_LET(listed, parse_reply(reply));
    if (listed.empty() || listed.front().contains("workflow")) return std::move(reply);
    return machine_error("the daemon is an older stoker, which cannot filter jobs",
                         "Restart it, or use \"stoker reload\".");
  }
  Result<std::string> job(std::int64_t number) override {
    return client_.get(concat("/v1/jobs/", number));
  }
  Result<std::string> run(std::int64_t number) override {
    return client_.get(concat("/v1/runs/", number));
  }
  Result<std::string> steps(std::int64_t number) override {
    return client_.get(concat("/v1/jobs/", number, "/steps"));
  }
  Result<std::string> last_success(std::int64_t number) override {
    return client_.get(concat("/v1/jobs/", number, "/last-success"));
  }
  Result<std::string> stats(const history::JobFilter& filter) override {
    return client_.get("/v1/stats?" + history::query_for(filter));
  }
  Result<> read_log(std::int64_t number, bool follow, const LogSink& sink) override {
    return client_.stream(concat("/v1/jobs/", number, "/log", follow ? "?follow=true" : ""), sink);
  }

 private:
  DaemonClient client_;
};

}  // namespace

std::unique_ptr<JobSource> daemon_source(DaemonClient client) {
  return std::make_unique<DaemonSource>(std::move(client));
}

}  // namespace stoker::cli
