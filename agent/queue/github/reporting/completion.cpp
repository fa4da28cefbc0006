#include "agent/queue/github/reporting/completion.hpp"

#include <array>

namespace stoker::queue::github {
namespace {

std::string_view name_for_github(Conclusion conclusion) {
  constexpr std::array kNames{"succeeded", "failed", "canceled", "skipped"};
  return kNames.at(static_cast<std::size_t>(conclusion));
}

Value annotation_of(const Annotation& annotation, int step) {
  Object all{
      {"level", annotation.severity == Severity::error ? "failure" : name_of(annotation.severity)},
      {"message", annotation.message}};
  const auto add_if_set = [&](std::string_view key, const Value& value) {
    if (value.truthy()) all.set(key, value);
  };
  add_if_set("title", annotation.title);
  add_if_set("path", annotation.file);
  for (const auto& [key, number] : {std::pair{"startLine", annotation.line},
                                    {"endLine", annotation.end_line},
                                    {"startColumn", annotation.column},
                                    {"endColumn", annotation.end_column},
                                    {"stepNumber", step}}) {
    add_if_set(key, static_cast<double>(number));
  }
  return all;
}

}  // namespace

Value completion_of(const JobAddress& address, const JobResult& result,
                    const std::map<int, journal::StepState>& steps, const Strings& warnings) {
  Array step_results;
  bool has_error = false;
  for (const auto& [number, step] : steps) {
    Array annotations;
    for (const auto& annotation : step.annotations) {
      annotations.push_back(annotation_of(annotation, number));
      has_error = has_error || annotation.severity == Severity::error;
    }
    step_results.emplace_back(
        Object{{"external_id", step_id(address.job_id, step)},
               {"number", static_cast<double>(number)},
               {"name", step.name},
               {"is_background", step.is_background ? Value(true) : Value()},
               {"status", "completed"},
               {"conclusion", name_for_github(step.conclusion.value_or(Conclusion::failure))},
               {"started_at", step.started_at},
               {"completed_at", step.completed_at},
               {"annotations", std::move(annotations)}});
  }

  // If no step says why the job failed, as when its worker could not start, the job itself does.
  Array annotations;
  if (!has_error && !result.reason.empty())
    annotations.push_back(annotation_of({Severity::error, result.reason}, 0));
  for (const auto& warning : warnings)
    annotations.push_back(annotation_of({Severity::warning, warning}, 0));
  Object outputs;
  for (const auto& [name, value] : result.outputs) outputs.set(name, Object{{"value", value}});
  return Object{
      {"planId", address.plan_id},
      {"jobId", address.job_id},
      {"billingOwnerId", address.billing_owner},
      {"conclusion", name_for_github(result.conclusion)},
      {"outputs", std::move(outputs)},
      {"environmentUrl", result.environment_url.empty() ? Value() : Value(result.environment_url)},
      {"annotations", std::move(annotations)},
      {"stepResults", std::move(step_results)}};
}

}  // namespace stoker::queue::github
