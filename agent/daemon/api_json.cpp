#include "agent/daemon/api_json.hpp"

#include "common/json.hpp"

namespace stoker::daemon {
namespace {

Json or_null(std::string_view text) {
  return text.empty() ? Json() : Json(text);
}

std::string text_in(const Json& json, const char* key) {
  const auto found = json.find(key);
  return found != json.end() && found->is_string() ? found->get<std::string>() : "";
}

std::int64_t number_in(const Json& json, const char* key) {
  const auto found = json.find(key);
  return found != json.end() && found->is_number() ? found->get<std::int64_t>() : 0;
}

const Json& member_of(const Json& json, const char* key) {
  static const Json kNull;
  const auto found = json.find(key);
  return found != json.end() ? *found : kNull;
}

}  // namespace

Json describe(const StringMap& strings) {
  auto json = Json::object();
  for (const auto& [name, value] : strings) json[name] = value;
  return json;
}

Json describe(const queue::JobRecord& job) {
  const auto result = job.result.value_or(JobResult());
  return {{"id", job.number},
          {"run", job.run},
          {"job", job.job_id},
          {"name", job.name},
          {"state", name_of(job.state)},
          {"conclusion", or_null(job.result ? name_of(result.conclusion) : "")},
          {"reason", or_null(result.reason)},
          {"outputs", describe(result.outputs)},
          {"queued_at", job.queued_at},
          {"started_at", or_null(job.started_at)},
          {"completed_at", or_null(job.completed_at)}};
}

Json describe(const std::vector<queue::JobRecord>& jobs) {
  auto json = Json::array();
  for (const auto& job : jobs) json.push_back(describe(job));
  return json;
}

Json describe(const queue::RunRecord& run) {
  return {{"id", run.number},
          {"conclusion", or_null(run.conclusion ? name_of(*run.conclusion) : "")},
          {"jobs", describe(run.jobs)}};
}

Json describe(const Error& error) {
  return {{"error", error.message},          {"advice", or_null(error.advice)},
          {"file", or_null(error.file)},     {"line", error.position.line},
          {"column", error.position.column}, {"source_line", or_null(error.quoted_line)}};
}

queue::JobRecord job_from(const Json& json) {
  queue::JobRecord job{.number = number_in(json, "id"),
                       .run = number_in(json, "run"),
                       .job_id = text_in(json, "job"),
                       .name = text_in(json, "name"),
                       .state = queue::state_named(text_in(json, "state")),
                       .queued_at = text_in(json, "queued_at"),
                       .started_at = text_in(json, "started_at"),
                       .completed_at = text_in(json, "completed_at")};
  if (const auto conclusion = text_in(json, "conclusion"); !conclusion.empty()) {
    job.result = {.conclusion = conclusion_named(conclusion), .reason = text_in(json, "reason")};
  }
  return job;
}

queue::RunRecord run_from(const Json& json) {
  queue::RunRecord run{.number = number_in(json, "id")};
  if (const auto conclusion = text_in(json, "conclusion"); !conclusion.empty()) {
    run.conclusion = conclusion_named(conclusion);
  }
  for (const auto& job : member_of(json, "jobs")) run.jobs.push_back(job_from(job));
  return run;
}

Error error_from(const Json& json) {
  return {.message = text_in(json, "error"),
          .advice = text_in(json, "advice"),
          .file = text_in(json, "file"),
          .position = {static_cast<int>(number_in(json, "line")),
                       static_cast<int>(number_in(json, "column"))},
          .quoted_line = text_in(json, "source_line")};
}

}  // namespace stoker::daemon
