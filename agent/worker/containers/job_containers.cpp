#include "agent/worker/containers/job_containers.hpp"

#include "agent/worker/containers/ownership.hpp"
#include "agent/worker/containers/startup.hpp"
#include "common/crypto/crypto.hpp"

namespace stoker::worker::containers {
namespace {

Path temp_root_of(const RunningJob& job) {
  return Path(job.order.settings.work_directory) / "_temp";
}

void warn_if_failed(const Result<>& outcome, StepLog& log) {
  if (!outcome) log.warning(outcome.error().one_line());
}

void hide_password(const RunningJob& job, const Login& login) {
  if (login.password.empty()) return;
  job.journal.masker().add(login.password);
  job.journal.masker().add(to_base64(concat(login.username, ":", login.password)));
}

}  // namespace

JobContainers::JobContainers(RunningJob& job)
    : job_(job), resources_(temp_root_of(job), job.order.tracking_id) {}

JobContainers::~JobContainers() = default;

Result<> JobContainers::plan() {
  const auto& definition = job_.order.job;
  const auto& settings = job_.order.settings.containers;
  const expression::Scope scope{job_.contexts()};
  const auto container = definition.container.evaluate(scope);
  const auto services = definition.services.evaluate(scope);
  if (!container) return template_error(container.error(), definition.file);
  if (!services) return template_error(services.error(), definition.file);

  STOKER_LET(plan, read_plan(*container, *services,
                             {settings, job_.places().workspace, own_folders(job_)}));
  if (settings.is_required && !plan.job) {
    return input_error("This runner runs only jobs that have a container",
                       "Add \"container:\" to the job, or run it on another runner.");
  }
  if (plan.job) hide_password(job_, plan.job->login);
  for (const auto& service : plan.services) hide_password(job_, service.login);
  plan_ = std::move(plan);
  return success();
}

Task<> JobContainers::remove_abandoned(StepLog& log) {
  const auto all = JobResources::abandoned_in(temp_root_of(job_));
  for (const auto& earlier : all) {
    log.info("Clean up resources from previous jobs");
    const auto its_engine = co_await earlier.recorded_engine(job_);
    if (!its_engine) continue;
    const auto removed = co_await earlier.remove_from(*its_engine, log);
    warn_if_failed(removed ? earlier.forget() : removed, log);
  }
}

Task<Result<>> JobContainers::open(StepLog& log) {
  if (!launcher_) {
    STOKER_CO_LET(found, co_await Engine::find(job_, job_.order.settings.containers.engine));
    log.info(concat("Container engine: ", found.program().string()));
    STOKER_CO_TRY(resources_.record(found));
    launcher_ = std::make_unique<Launcher>(job_, std::move(found), resources_);
    co_await remove_abandoned(log);
  }
  if (!launcher_->network.name().empty()) co_return success();
  co_return co_await launcher_->network.create(launcher_->engine, resources_);
}

// Background steps may ask at once.
Task<Result<Launcher*>> JobContainers::launcher(RunningStep& step) {
  auto& changed = job_.cancellation.changed();
  while (is_opening_) co_await changed.wait();
  is_opening_ = true;
  const auto opened = co_await open(step.log);
  is_opening_ = false;
  changed.notify();
  if (!opened) co_return opened.error();
  co_return launcher_.get();
}

Task<Result<Conclusion>> JobContainers::start(RunningStep& step) {
  STOKER_CO_TRY(co_await launcher(step));
  job_.describe("container", Object{{"network", launcher_->network.name()}});
  if (plan_.job) STOKER_CO_TRY(co_await start_job_container(*launcher_, step, *plan_.job));
  services_ = std::make_unique<Services>(*launcher_);
  for (const auto& service : plan_.services) {
    if (step.must_stop()) break;
    STOKER_CO_TRY(co_await services_->start(step, service));
  }
  STOKER_CO_TRY(co_await services_->wait_until_ready(step));
  co_return Conclusion::success;
}

Task<> JobContainers::reclaim_workspace(StepLog& log) {
  if (!launcher_) co_return;
  const std::vector folders(1, job_.places().workspace.parent_path());
  warn_if_failed(
      co_await reclaim_files(job_, launcher_->engine, resources_, folders, Reach::all_files), log);
}

Task<Result<Engine>> JobContainers::engine() {
  if (launcher_) co_return launcher_->engine;
  co_return co_await resources_.recorded_engine(job_);
}

Task<> JobContainers::halt(StepLog& log) {
  const auto found = co_await engine();
  // stop() reports any trouble.
  if (found) static_cast<void>(co_await resources_.remove_containers(*found, log));
}

Task<> JobContainers::stop(StepLog& log) {
  if (services_) co_await services_->print_logs(log);
  const auto found = co_await engine();
  Result<> removed;
  if (found) {
    // The containers go first, so that none makes another file.
    static_cast<void>(co_await resources_.remove_containers(*found, log));
    if (!job_.places().temp.empty()) {
      const auto own = own_folders(job_);
      const auto shared = shared_folders(job_);
      warn_if_failed(co_await reclaim_files(job_, *found, resources_, own, Reach::all_files), log);
      warn_if_failed(
          co_await reclaim_files(job_, *found, resources_, shared, Reach::changed_in_this_job),
          log);
    }
    removed = co_await resources_.remove_from(*found, log);
  } else {
    removed = found.error();
  }
  if (!removed) {
    log.warning(removed.error()
                    .during("Cannot remove the job's containers")
                    .advising("The next job that has containers tries again.")
                    .one_line());
  }
  warn_if_failed(removed ? resources_.forget() : resources_.abandon(), log);
}

}  // namespace stoker::worker::containers
