#include "agent/worker/reported_job.hpp"

#include "agent/executor/container/container_executor.hpp"
#include "agent/executor/host/host_executor.hpp"
#include "agent/worker/job/job_runner.hpp"
#include "common/async/task_group.hpp"

namespace stoker::worker {

Result<std::unique_ptr<ReportedJob>> ReportedJob::open(EventLoop& loop,
                                                       const journal::JobFolder& folder,
                                                       Cancellation& cancellation) {
  std::unique_ptr<ReportedJob> job(new ReportedJob(loop, folder, cancellation));
  STOKER_LET(so_far, journal::read_transcript(folder));
  STOKER_LET(bell, platform::Doorbell::open(loop, folder.journal_bell()));
  // All that one turn of the loop logs goes out in one write, with one ring.
  const auto on_pending = [&loop, self = job.get()] { loop.post([self] { self->flush(); }); };
  STOKER_LET(writer, journal::Writer::open(folder, on_pending));
  STOKER_TRY(job->log_.open());
  STOKER_TRY(job->events_.open());
  job->so_far_ = std::move(so_far);
  job->bell_ = std::move(bell);
  job->writer_ = std::make_unique<journal::Writer>(std::move(writer));
  return job;
}

void ReportedJob::flush() {
  if (const auto flushed = writer_->flush(); !flushed) cancellation_.force(flushed.error().message);
  bell_->ring();
}

Task<Result<>> ReportedJob::run(const WorkOrder& order, JobSite& site) {
  const auto host = executor::make_host_executor(loop_, order.settings.cancel_grace);
  const auto with_containers =
      executor::make_container_executor(loop_, order, site.environment, *host, site.engine);
  const auto supplier = fetch::make_supplier(order, site.gateway);
  Runtime runtime{.loop = loop_,
                  .executor = *with_containers,
                  .hooks = site.hooks,
                  .supplier = *supplier,
                  .environment = site.environment,
                  .places = site.places,
                  .log = std::move(log_),
                  .events = std::move(events_),
                  .extras = site.extras};
  JobResult result;
  if (order.cause_of_death.empty()) {
    TaskGroup limits(loop_);
    limits.spawn(cancellation_.watch(order.job.timeout));
    result = co_await run_job(order, runtime, *writer_, cancellation_);
    cancellation_.finish();
    co_await limits.join();
  } else {
    result = co_await clean_up_job(order, runtime, *writer_, cancellation_, so_far_);
  }
  result.reason = writer_->masker().mask(result.reason);
  writer_->record(journal::JobEnded{std::move(result)});
  co_return writer_->flush();
}

}  // namespace stoker::worker
