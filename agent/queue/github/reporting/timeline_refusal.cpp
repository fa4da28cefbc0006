#include "agent/queue/github/reporting/timeline_refusal.hpp"

#include "agent/queue/github/job_message.hpp"
#include "common/log.hpp"

namespace stoker::queue::github {
namespace {

constexpr std::string_view kReason =
    "This job uses GitHub Enterprise Server's timeline flow (PipelineAgentJobRequest), which this "
    "version of stoker does not support. Run it on actions/runner.";

}  // namespace

bool is_timeline_job(const Value& message) {
  return equals_ignoring_case(message["messageType"].to_string(), "PipelineAgentJobRequest");
}

Task<> refuse_timeline_job(const Protocol& protocol, Value message) {
  log::error(kReason);
  const auto address = address_in(message);
  if (!address) co_return;
  const auto base = http::below(address->run_url, message["plan"]["scopeIdentifier"].to_string());
  const auto plan =
      concat("hubs/", message["plan"]["planType"].to_string(), "/plans/", address->plan_id);
  const Object record{{"id", address->job_id},
                      {"type", "Job"},
                      {"name", message["jobDisplayName"]},
                      {"state", "completed"},
                      {"result", "failed"},
                      {"errorCount", 1.0},
                      {"issues", Array(1, Object{{"type", "error"}, {"message", kReason}})}};
  const std::array calls{
      protocol.pipelines_call(
          "PATCH", base,
          concat(plan, "/timelines/", message["timeline"]["id"].to_string(), "/records"),
          "5.1-preview.1", address->token, Object{{"count", 1.0}, {"value", Array(1, record)}}),
      protocol.pipelines_call("POST", base, plan + "/events", "2.0-preview.1", address->token,
                              Object{{"name", "JobCompleted"},
                                     {"jobId", address->job_id},
                                     {"requestId", message["requestId"]},
                                     {"result", "failed"}})};
  const http::RetryPolicy retry_policy{after(std::chrono::seconds(30))};
  for (const auto& call : calls) {
    const auto reply = co_await protocol.client().send_with_retries(call, retry_policy);
    if (!reply || !reply->ok())
      log::error(wire::failure_of(reply).during("Cannot fail that job").one_line());
  }
}

}  // namespace stoker::queue::github
