#include "agent/daemon/control_api.hpp"

#include "agent/daemon/api_json.hpp"
#include "agent/daemon/log_follower.hpp"
#include "agent/queue/local/submission_encoding.hpp"
#include "common/crypto.hpp"
#include "common/http/url.hpp"
#include "common/json.hpp"
#include "common/log.hpp"
#include "common/version.hpp"
#include "platform/process_list.hpp"

namespace stoker::daemon {
namespace {

constexpr std::int64_t kJobsListed = 50;
constexpr std::size_t kLargestSubmission = std::size_t{64} * 1024 * 1024;
constexpr std::string_view kJsonType = "application/json";

http::Response refusal(int status, const Error& error) {
  return {status, std::string(kJsonType), dump_json(describe(error))};
}

template <class Record>
Result<std::string> json_text(const Result<Record>& record) {
  if (!record) return record.error();
  return dump_json(describe(*record));
}

}  // namespace

struct ControlApi::Call {
  http::Caller& caller;
  std::string route;        // Such as "GET /v1/jobs/N".
  std::int64_t number = 0;  // The N.
  StringMap query;

  Call(const http::Request& request, http::Caller& from) : caller(from) {
    auto target = http::Target::parse(request.target);
    for (auto& segment : target.segments) {
      if (const auto digits = parse_integer(segment)) {
        number = *digits;
        segment = "N";
      }
    }
    route = concat(request.method, " /", join(target.segments, "/"));
    query = std::move(target.query);
  }
};

ControlApi::ControlApi(queue::LocalQueue& queue, const ServerQueues& servers,
                       Supervisor& supervisor, std::string runner_name, std::string token)
    : queue_(queue),
      servers_(servers),
      supervisor_(supervisor),
      runner_name_(std::move(runner_name)),
      token_(std::move(token)) {}

Task<http::Response> ControlApi::handle(const http::Request& request, http::Caller& caller) {
  if (!secrets_equal(request.headers.get("Authorization"), concat("Bearer ", token_))) {
    co_return refusal(
        http::kUnauthorized,
        input_error("the control token is missing or wrong",
                    "Send the token from control.json as \"Authorization: Bearer TOKEN\"."));
  }
  using Route = Reply (ControlApi::*)(const Call&);
  static const std::map<std::string_view, Route> kRoutes{
      {"GET /v1/status", &ControlApi::status},
      {"POST /v1/drain", &ControlApi::drain},
      {"POST /v1/runs", &ControlApi::submit},
      {"GET /v1/runs/N", &ControlApi::show_run},
      {"GET /v1/jobs", &ControlApi::list_jobs},
      {"GET /v1/jobs/N", &ControlApi::show_job},
      {"GET /v1/jobs/N/log", &ControlApi::show_log},
      {"POST /v1/jobs/N/cancel", &ControlApi::cancel_job}};

  const Call call(request, caller);
  const auto route = kRoutes.find(call.route);
  if (route == kRoutes.end())
    co_return refusal(http::kNotFound, input_error(concat("there is no route ", call.route)));
  auto body = co_await (this->*route->second)(call);
  log::debug(concat("Answered ", request.method, " ", request.target));
  if (body) co_return http::Response{http::kOk, std::string(kJsonType), std::move(*body)};
  if (body.error().fault != Fault::input) co_return refusal(http::kInternalError, body.error());
  // With a number in the path, nothing else can be wrong.
  co_return refusal(contains(call.route, "/N") ? http::kNotFound : http::kBadRequest, body.error());
}

ControlApi::Reply ControlApi::status(const Call& /*call*/) {
  STOKER_CO_LET(queued, co_await queue_.count(queue::JobState::queued));
  STOKER_CO_LET(pending, co_await queue_.count(queue::JobState::pending));
  Json json;
  json["name"] = runner_name_;
  json["version"] = version();
  json["pid"] = platform::own_id().pid;
  json["started_at"] = started_at_;
  json["state"] = supervisor_.draining() ? "draining" : "serving";
  json["slots"] = supervisor_.slots();
  json["running"] = supervisor_.jobs().size();
  json["queued"] = queued;
  json["pending"] = pending;
  auto& registrations = json["registrations"] = Json::array();
  for (const auto& server : servers_) {
    auto& entry = registrations.emplace_back();
    entry["name"] = server->name();
    entry["url"] = server->url();
    entry["state"] = server->state();
    entry["trouble"] = server->trouble().empty() ? Json() : Json(server->trouble());
  }
  co_return dump_json(json);
}

ControlApi::Reply ControlApi::drain(const Call& call) {
  supervisor_.drain();
  co_return co_await status(call);
}

ControlApi::Reply ControlApi::submit(const Call& call) {
  STOKER_CO_LET(body, co_await call.caller.read_all(kLargestSubmission));
  STOKER_CO_LET(submission, queue::decode_submission(std::exchange(body, {})));
  std::vector<workflow::Submission> submissions;
  submissions.push_back(std::move(submission));
  STOKER_CO_LET(runs, co_await queue_.submit(std::move(submissions)));
  const auto& run = runs.front();
  log::info(concat("Queued run ", run.number, " with ", run.jobs.size(), " job(s) due"));
  if (call.query.get("follow") != "true") co_return dump_json(describe(run));

  // On the same connection, because a daemon that is stopping may accept no other.
  co_await begin_stream(call);
  const auto ended = co_await follow_run(call, run);
  Json last;
  last[ended ? "run" : "failure"] = ended ? describe(*ended) : describe(ended.error());
  const auto line = dump_json(last) + "\n";
  co_await call.caller.write(line);
  co_return std::string();
}

// The head goes out at once, because the first line may be hours away.
Task<> ControlApi::begin_stream(const Call& call) {
  call.caller.when_client_leaves([this] {
    queue_.changed().notify();
    for (const auto& [id, job] : supervisor_.jobs()) job->progress().notify();
  });
  co_await call.caller.write("");
}

// A job's end is what brings the next ones in, so looking again after the last is enough.
Task<Result<queue::RunRecord>> ControlApi::follow_run(const Call& call, queue::RunRecord run) {
  std::string line;
  const LogSink sink = [&](std::string_view lines) {
    line = lines.empty() ? "" : dump_json({{"log", lines}}) + "\n";
    return call.caller.write(line);
  };
  for (std::size_t shown = 0; shown < run.jobs.size(); ++shown) {
    STOKER_CO_TRY(co_await stream_log(queue_, supervisor_, run.jobs[shown].number, true, sink));
    if (shown + 1 < run.jobs.size()) continue;
    STOKER_CO_LET(latest, co_await queue_.run(run.number));
    run = std::move(latest);
  }
  co_return run;
}

ControlApi::Reply ControlApi::show_run(const Call& call) {
  co_return json_text(co_await queue_.run(call.number));
}

ControlApi::Reply ControlApi::list_jobs(const Call& call) {
  const auto* given = call.query.find("limit");
  const auto limit = given != nullptr ? parse_integer(*given).value_or(-1) : kJobsListed;
  if (limit < 0) co_return input_error("the limit must be a whole number, 0 or more");
  co_return json_text(co_await queue_.recent_jobs(limit));
}

ControlApi::Reply ControlApi::show_job(const Call& call) {
  co_return json_text(co_await queue_.job(call.number));
}

ControlApi::Reply ControlApi::cancel_job(const Call& call) {
  const journal::CancelRequest request{"The job was cancelled on request.",
                                       call.query.get("force") == "true"};
  co_return json_text(co_await queue_.cancel(call.number, request));
}

ControlApi::Reply ControlApi::show_log(const Call& call) {
  STOKER_CO_TRY(co_await queue_.job(call.number));
  co_await begin_stream(call);
  const LogSink sink = [&](std::string_view lines) { return call.caller.write(lines); };
  const bool follow = call.query.get("follow") == "true";
  STOKER_CO_TRY(co_await stream_log(queue_, supervisor_, call.number, follow, sink));
  co_return std::string();
}

}  // namespace stoker::daemon
