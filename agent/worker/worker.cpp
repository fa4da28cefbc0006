#include "agent/worker/worker.hpp"

#include "agent/executor/container/container_executor.hpp"
#include "agent/executor/host/host_executor.hpp"
#include "agent/fetch/git/git.hpp"
#include "agent/job/encoding.hpp"
#include "agent/worker/job/housekeeping.hpp"
#include "agent/worker/job/job_runner.hpp"
#include "common/async/off_loop.hpp"
#include "common/async/task_group.hpp"
#include "platform/console.hpp"
#include "platform/doorbell.hpp"
#include "platform/job_user.hpp"
#include "platform/memory_limit.hpp"
#include "platform/process.hpp"
#include "platform/process_list.hpp"
#include "platform/signals.hpp"

namespace stoker::worker {
namespace {

Result<> drop_privileges(const WorkerSettings& settings) {
  return settings.job_user.empty() ? success() : platform::become_job_user(settings.job_user);
}

// It ends with its daemon, because the next one may put a job into a slot that was idle.
Result<> evict(const WorkOrder& order) {
  STOKER_TRY(drop_privileges(order.settings));
  EventLoop loop;
  const platform::InputWatch daemon(
      loop, [] { static_cast<void>(platform::kill_process(platform::own_id())); });
  Strand disk;
  const auto work = [&] { return make_room(order); };
  for (const auto& note : loop.run(disk.run(work))) platform::write_error(note + "\n");
  return success();
}

Environment runner_environment(const WorkOrder& order) {
  Environment environment(platform::environment());
  fetch::forget_enclosing_repository(environment);
  environment.set(kTrackingVariable, order.tracking_id);
  return environment;
}

// Connects a job to the world outside its process: the journal out, and requests to stop in.
class Worker {
 public:
  Worker(journal::JobFolder folder, WorkOrder order)
      : folder_(std::move(folder)),
        order_(std::move(order)),
        cancellation_(order_.settings.cancel_timeout) {}

  Result<> run(Duty duty) {
    STOKER_TRY(platform::adopt_orphans(loop_));
    platform::lend_consoles_to_trees();
    STOKER_LET(so_far, journal::read_transcript(folder_));
    STOKER_LET(journal_bell, platform::Doorbell::open(loop_, folder_.journal_bell()));
    STOKER_LET(cancel_bell, platform::Doorbell::open(loop_, folder_.cancel_bell()));
    if (duty == Duty::run_job && order_.job.awaits_clearance) STOKER_TRY(listen_for_clearance());
    // All that one turn of the loop logs goes out in one write, with one ring.
    std::function<void()> flush;
    STOKER_LET(writer, journal::Writer::open(folder_, [&] { loop_.post(flush); }));
    journal::Reader log(folder_.log());
    journal::EventReader events(folder_);
    STOKER_TRY(log.open());
    STOKER_TRY(events.open());
    if (const auto limit = order_.settings.memory_limit; limit > 0 && duty == Duty::run_job) {
      if (const auto limited = platform::limit_own_memory(order_.tracking_id, limit); !limited)
        order_.job.refusal = limited.error().during("memory_limit cannot be enforced").one_line();
    }
    STOKER_TRY(drop_privileges(order_.settings));
    flush = [&] {
      if (const auto flushed = writer.flush(); !flushed)
        cancellation_.force(flushed.error().message);
      journal_bell->ring();
    };

    const platform::StopSignals signals(
        loop_, [&] { cancellation_.request("The job's worker was told to stop."); });
    std::optional<platform::InputWatch> daemon;
    if (order_.is_throw_away)
      daemon.emplace(loop_, [&] { cancellation_.force("stoker was ended."); });
    if (duty == Duty::run_job) {
      cancel_bell->listen([&] { look_for_cancellation(true); });
      look_for_cancellation(false);
    }

    const auto environment = runner_environment(order_);
    const auto host = executor::make_host_executor(loop_, order_.settings.cancel_grace);
    const auto client = executor::containers::make_engine_client(loop_, environment);
    const auto with_containers =
        executor::make_container_executor(loop_, order_, environment, *host, *client);
    const auto hooks = make_hook_runner(loop_, order_.settings, environment);
    const auto supplier = fetch::make_supplier(order_, nullptr);
    Runtime runtime{.loop = loop_,
                    .executor = *with_containers,
                    .hooks = *hooks,
                    .supplier = *supplier,
                    .environment = environment,
                    .places = [this] { return executor::prepare_places(order_); },
                    .log = std::move(log),
                    .events = std::move(events)};
    auto result = loop_.run(duty == Duty::run_job
                                ? run_within_limits(runtime, writer)
                                : clean_up_job(order_, runtime, writer, cancellation_, so_far));
    result.reason = writer.masker().mask(result.reason);
    writer.record(journal::JobEnded{std::move(result)});
    return writer.flush();
  }

 private:
  Task<JobResult> run_within_limits(Runtime& runtime, journal::Writer& writer) {
    TaskGroup tasks(loop_);
    tasks.spawn(cancellation_.watch(order_.job.timeout));
    auto result = co_await run_job(order_, runtime, writer, cancellation_);
    cancellation_.finish();
    co_await tasks.join();
    co_return result;
  }

  Result<> listen_for_clearance() {
    STOKER_LET(bell, platform::Doorbell::open(loop_, folder_.clearance_bell()));
    clearance_bell_ = std::move(bell);
    clearance_bell_->listen([this] { cancellation_.clear(); });
    if (!folder_.is_cleared()) cancellation_.hold();
    return success();
  }

  // The bell counts even if the daemon could not store its reason.
  void look_for_cancellation(bool rung) {
    const auto stored = folder_.cancel_request();
    const auto request = stored ? *stored : std::nullopt;
    if (request && request->force) {
      cancellation_.force(request->reason);
    } else if (request || rung) {
      cancellation_.request(request ? request->reason : "");
    }
  }

  EventLoop loop_;
  journal::JobFolder folder_;
  WorkOrder order_;
  Cancellation cancellation_;
  std::unique_ptr<platform::Doorbell> clearance_bell_;
};

}  // namespace

Result<> run_worker(const Path& job_folder, Duty duty) {
  const auto line = platform::read_input_line();
  if (!line && duty == Duty::run_job)
    STOKER_TRY(journal::JobFolder(job_folder).note_unstarted(platform::own_id()));
  STOKER_TRY(line);
  STOKER_LET(order, decode_work_order(*line));
  if (duty == Duty::evict) return evict(order);
  // A job user can reach the folder only by standing in it already.
  journal::JobFolder folder(order.settings.job_user.empty() ? job_folder : ".");
  return Worker(std::move(folder), std::move(order)).run(duty);
}

}  // namespace stoker::worker
