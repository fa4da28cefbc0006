#pragma once

// The JSON forms of the values that other stored formats embed. For source files only.

#include "agent/expression/value.hpp"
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

STOKER_JSON_FIELDS(Annotation, severity, message, title, file, line, end_line, column, end_column)
STOKER_JSON_FIELDS(Digest, step, rule, failure_lines, failure_captures, failure_context,
                   explanation)
STOKER_JSON_FIELDS(JobResult, conclusion, reason, outputs, environment_url, digest)

namespace platform {
STOKER_JSON_FIELDS(ProcessId, pid, birth)
STOKER_JSON_FIELDS(Usage, cpu, peak_memory)
}  // namespace platform

}  // namespace stoker
