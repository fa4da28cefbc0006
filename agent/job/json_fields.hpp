#pragma once

// The JSON forms of the values that other stored formats embed. For source files only.

#include "agent/expression/value.hpp"
#include "agent/job/job.hpp"
#include "agent/job/result.hpp"
#include "common/json.hpp"
#include "platform/process_id.hpp"
#include "platform/usage.hpp"

namespace stoker {

void to_json(Json& json, const Value& value);
void from_json(const Json& json, Value& value);

inline void to_json(Json& json, Conclusion conclusion) {
  json = name_of(conclusion);
}
inline void from_json(const Json& json, Conclusion& conclusion) {
  conclusion = conclusion_named(json.get<std::string>());
}

inline void to_json(Json& json, Severity severity) {
  json = name_of(severity);
}
inline void from_json(const Json& json, Severity& severity) {
  severity = severity_named(json.get<std::string>()).value_or(Severity::error);
}

STOKER_JSON_FIELDS(ProjectSnapshot, folder, commit, head, names, has_no_server)
STOKER_JSON_FIELDS(Annotation, severity, message, title, file, line, end_line, column, end_column)
STOKER_JSON_FIELDS(Overrides, skipped_steps, action_folders, is_offline)
STOKER_JSON_FIELDS(Diagnosis, step, rule, failure_lines, failure_captures, failure_context,
                   explanation)

// Stored results and the API call the diagnosis "digest".
inline void to_json(Json& json, const JobResult& result) {
  json = {{"conclusion", result.conclusion},
          {"reason", result.reason},
          {"outputs", result.outputs},
          {"environment_url", result.environment_url},
          {"digest", result.diagnosis}};
  if (result.passed_after_retry) json["passed_after_retry"] = true;
  if (result.blames_machine) json["blames_machine"] = true;
}
inline void from_json(const Json& json, JobResult& result) {
  const JobResult unset;
  result = {.conclusion = json.value("conclusion", unset.conclusion),
            .reason = json.value("reason", unset.reason),
            .outputs = json.value("outputs", unset.outputs),
            .environment_url = json.value("environment_url", unset.environment_url),
            .diagnosis = json.value("digest", unset.diagnosis),
            .passed_after_retry = json.value("passed_after_retry", unset.passed_after_retry),
            .blames_machine = json.value("blames_machine", false)};
}

namespace platform {
STOKER_JSON_FIELDS(ProcessId, pid, birth)
STOKER_JSON_FIELDS(Usage, cpu, peak_memory)
}  // namespace platform

}  // namespace stoker
