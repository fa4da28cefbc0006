#include "agent/daemon/api/log_follower.hpp"

#include "agent/history/log_loss.hpp"
#include "agent/journal/reader.hpp"

namespace stoker::daemon {
namespace {

// Each gives whether the sink wants more.
Task<Result<bool>> pass_on(journal::Reader& reader, const LogSink& sink) {
  while (true) {
    STOKER_CO_LET(lines, reader.next());
    const bool wanted = co_await sink(lines);
    if (!wanted || lines.empty()) co_return wanted;
  }
}

Task<Result<bool>> pass_on_while_running(journal::Reader& reader, ActiveJob& job,
                                         const LogSink& sink) {
  while (!job.ended()) {
    const auto seen = job.progress().count();
    STOKER_CO_LET(wanted, co_await pass_on(reader, sink));
    if (!wanted) co_return false;
    co_await job.progress().wait_past(seen);
  }
  co_return true;
}

Task<> tell_of_loss(const history::JobRecord& job, const journal::JobFolder& folder,
                    const LogSink& sink) {
  const auto loss = co_await off_loop([&] { return history::loss_in_log(folder, job); });
  if (loss.empty()) co_return;
  const auto line = history::warning_line(loss);
  co_await sink(line);
}

}  // namespace

Task<Result<>> stream_log(history::History& history, const Supervisor& supervisor,
                          const Path& jobs_directory, std::int64_t job, bool follow,
                          const LogSink& sink, std::uint64_t offset) {
  STOKER_CO_LET(listed, co_await history.job(job));
  const auto id = listed.id();
  const journal::JobFolder folder(jobs_directory / id);
  journal::Reader reader(folder.log(), offset);
  while (true) {
    const auto seen = history.changed().count();
    const bool stopped = supervisor.stopped();
    STOKER_CO_LET(record, co_await history.job(job));
    if (const auto running = follow ? supervisor.find(id) : nullptr) {
      STOKER_CO_LET(wanted, co_await pass_on_while_running(reader, *running, sink));
      if (!wanted) co_return success();
    }
    STOKER_CO_LET(wanted, co_await pass_on(reader, sink));
    if (!wanted) co_return success();
    if (!follow || record.result) {
      co_await tell_of_loss(record, folder, sink);
      co_return success();
    }
    if (stopped)
      co_return machine_error(concat("the daemon stopped before job ", job, " had run"),
                              "The job is kept, and runs when the daemon is started again.");
    co_await history.changed().wait_past(seen);
  }
}

}  // namespace stoker::daemon
