#include "agent/worker/job/job_completion.hpp"

namespace stoker::worker {
namespace {

bool may_hold_secret(const RunningJob& job, const std::string& value) {
  return job.state.output_withheld || job.journal.masker().mask(value) != value;
}

Result<> set_outputs(const RunningJob& job, const expression::Scope& scope, StepLog& log,
                     JobResult& result) {
  if (!job.order.job.outputs) return success();
  log.info("Evaluate and set job outputs");
  STOKER_LET(outputs, job.order.job.outputs.evaluate_strings(scope));
  for (const auto& [name, value] : outputs) {
    if (value.empty()) continue;
    if (may_hold_secret(job, value)) {
      log.warning(concat("Skip output '", name, "' since it may contain secret."));
    } else {
      log.info(concat("Set output '", name, "'"));
      result.outputs.set(name, value);
    }
  }
  return success();
}

Result<> set_environment_url(const RunningJob& job, const expression::Scope& scope, StepLog& log,
                             JobResult& result) {
  if (!job.order.job.environment_url) return success();
  log.info("Evaluate and set environment url");
  STOKER_LET(url, job.order.job.environment_url.evaluate_string(scope));
  if (may_hold_secret(job, url)) {
    log.warning("Skip setting environment url since it may contain secret.");
  } else {
    log.info(concat("Evaluated environment url: ", url));
    result.environment_url = url;
  }
  return success();
}

}  // namespace

Result<> evaluate_job_results(const RunningJob& job, const Value& steps, StepLog& log,
                              JobResult& result) {
  expression::Scope scope{job.contexts()};
  scope.contexts.set("steps", steps);
  auto evaluated = set_outputs(job, scope, log, result);
  if (!evaluated) {
    log.error("Fail to evaluate job outputs");
  } else {
    evaluated = set_environment_url(job, scope, log, result);
  }
  if (!evaluated) return template_error(evaluated.error(), job.order.job.file);
  return success();
}

}  // namespace stoker::worker
