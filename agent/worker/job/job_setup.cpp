#include "agent/worker/job/job_setup.hpp"

#include "agent/fetch/folders.hpp"
#include "agent/worker/actions/action_library.hpp"
#include "agent/worker/containers/job_containers.hpp"
#include "common/version.hpp"
#include "platform/system.hpp"

namespace stoker::worker {
namespace {

// From "http://user:password@proxy:3128".
std::string_view password_in(std::string_view url) {
  const auto at = url.rfind('@');
  if (at == std::string_view::npos) return {};
  url = url.substr(0, at);
  if (const auto scheme = split_once(url, "://")) url = scheme->after;
  return split_once(url, ":").value_or(Halves()).after;
}

Result<> evaluate_job_settings(RunningJob& job) {
  const auto& definition = job.order.job;
  for (const auto& mapping : definition.environment) {
    STOKER_LET(variables, mapping.evaluate_strings({job.contexts()}));
    job.state.environment.set_all(variables);
  }
  StringMap defaults;
  for (const auto& mapping : definition.run_defaults) {
    STOKER_LET(values, mapping.evaluate_strings({job.contexts()}));
    defaults.set_all(values);
  }
  job.state.default_shell = defaults.get("shell");
  job.state.default_directory = defaults.get("working-directory");
  return success();
}

// Two condas must not fill one folder at once, so each job that runs has one of several. A job
// that never calls conda must not fail for want of it.
void lend_package_cache(RunningJob& job) {
  constexpr std::string_view kVariable = "CONDA_PKGS_DIRS";
  if (job.runner_environment.contains(kVariable)) return;
  if (const auto folder = job.cache.claim_folder("conda-packages"))
    job.runner_environment.set(kVariable, folder->string());
}

void print_called_workflow(const Job& job, StepLog& log) {
  if (!job.called_workflow) return;
  log.info(
      concat("Uses: ", job.called_workflow->reference, " (", job.called_workflow->commit, ")"));
  const auto& inputs = job.contexts["inputs"].members();
  if (inputs.empty()) return;
  log.begin_group(" Inputs");
  for (const auto& [name, value] : inputs) log.info(concat("  ", name, ": ", value.to_string()));
  log.end_group();
}

}  // namespace

void register_secrets(const RunningJob& job) {
  auto& masker = job.journal.masker();
  const auto& definition = job.order.job;
  for (const auto& [name, secret] : definition.secrets) masker.add(trim(secret));
  for (const auto& secret : definition.masks) masker.add(trim(secret));
  masker.add(definition.token);
  for (const auto* proxy : {"http_proxy", "HTTP_PROXY", "https_proxy", "HTTPS_PROXY"}) {
    masker.add(password_in(job.runner_environment.get(proxy)));
  }
  const auto& network = job.order.settings.network;
  for (const auto& proxy : {network.https_proxy, network.http_proxy})
    masker.add(password_in(proxy));
  for (const auto& pattern : definition.mask_patterns) {
    // The pattern is not shown, since it may be made from a secret.
    if (!masker.add_hint(pattern))
      job.journal.log("##[warning]", "One of the server's mask patterns cannot be used.");
  }
}

Task<Result<>> set_up_job(RunningJob& job, StepLog& log) {
  const auto& definition = job.order.job;
  log.info(concat("Current runner version: '", version(), "'"));
  log.info(concat("Runner name: '", job.order.settings.runner_name, "'"));
  log.info(concat("Machine name: '", platform::host_name(), "'"));
  for (const auto& note : definition.set_up_notes) log.info(note);
  if (!definition.refusal.empty()) co_return input_error(definition.refusal);
  log.info("Prepare workflow directory");
  STOKER_CO_TRY(job.prepare());
  STOKER_CO_TRY(job.tool_cache.open());
  lend_package_cache(job);
  if (job.order.settings.cleans_workspace && !fetch::empty_directory(job.places().workspace))
    STOKER_CO_TRY(job.move_to_fresh_workspace());

  if (const auto evaluated = evaluate_job_settings(job); !evaluated) {
    co_return template_error(evaluated.error(), definition.file);
  }
  STOKER_CO_TRY(job.containers->plan());

  log.info("Prepare all required actions");
  STOKER_CO_LET(actions, remote_actions_of(job, definition.steps));
  RunningStep fetching(job, std::make_shared<Frame>(),
                       {.condition = Template::expression("success()")}, Stage::main, log);
  STOKER_CO_TRY(co_await fetch_actions(fetching, std::move(actions)));
  print_called_workflow(definition, log);
  log.info(concat("Complete job name: ", definition.name));
  const bool is_cleared = co_await job.cancellation.wait_for_clearance();
  if (!is_cleared) co_return input_error(job.cancellation.reason());
  co_return success();
}

}  // namespace stoker::worker
