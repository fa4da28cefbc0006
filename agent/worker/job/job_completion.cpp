#include "agent/worker/job/job_completion.hpp"

namespace stoker::worker {
namespace {

bool may_hold_secret(const StepLog& log, const std::string& value) {
  return log.job().output_withheld || log.masked(value) != value;
}

Result<> set_outputs(const Job& job, const expression::Scope& scope, StepLog& log,
                     JobResult& result) {
  if (!job.outputs) return success();
  log.info("Evaluate and set job outputs");
  STOKER_LET(outputs, job.outputs.evaluate_strings(scope));
  for (const auto& [name, value] : outputs) {
    if (value.empty()) continue;
    if (may_hold_secret(log, value)) {
      log.warning(concat("Skip output '", name, "' since it may contain secret."));
    } else {
      log.info(concat("Set output '", name, "'"));
      result.outputs.set(name, value);
    }
  }
  return success();
}

Result<> set_environment_url(const Job& job, const expression::Scope& scope, StepLog& log,
                             JobResult& result) {
  if (!job.environment_url) return success();
  log.info("Evaluate and set environment url");
  STOKER_LET(url, job.environment_url.evaluate_string(scope));
  if (may_hold_secret(log, url)) {
    log.warning("Skip setting environment url since it may contain secret.");
  } else {
    log.info(concat("Evaluated environment url: ", url));
    result.environment_url = url;
  }
  return success();
}

}  // namespace

Result<> evaluate_job_results(const JobView& job, const Value& steps, StepLog& log,
                              JobResult& result) {
  auto scope = job.scope();
  scope.contexts.set("steps", steps);
  auto evaluated = set_outputs(job.definition, scope, log, result);
  if (!evaluated) {
    log.error("Fail to evaluate job outputs");
  } else {
    evaluated = set_environment_url(job.definition, scope, log, result);
  }
  if (!evaluated) return template_error(evaluated.error(), job.definition.file);
  return success();
}

}  // namespace stoker::worker
