#pragma once

#include <algorithm>
#include <deque>
#include <map>

#include "agent/daemon/supervisor/disk_guard.hpp"
#include "agent/daemon/supervisor/health_watch.hpp"
#include "agent/daemon/supervisor/pause.hpp"
#include "agent/queue/queue.hpp"
#include "agent/settings/settings.hpp"
#include "common/async/task_group.hpp"

namespace stoker::daemon {

// Keeps the slots filled from its queues, and hands the results back. It touches the machine only
// through its parts.
class Supervisor {
 public:
  struct Parts {
    std::vector<queue::Queue*> queues;
    Workers& workers;
    Disks& disks;
    JobServices& services;
  };

  struct Options {
    bool once = false;        // Drain after taking one job.
    Duration idle_timeout{};  // Drain after this long with no job, unless it is zero.
    Duration retry_delay = std::chrono::seconds(5);  // After a queue has failed.
    // Hears of each queue that will give no more jobs, with its error if it has one.
    std::function<void(const queue::Queue&, const Result<>&)> on_queue_end;
    // They hear of each job, an adopted one too.
    std::function<void(const queue::Assignment&)> on_begin;
    std::function<Task<>(const std::string& id, int slot)> before_run;  // The job waits for it.
    std::function<void(const queue::Assignment&, const JobResult&)> on_end;
    std::function<void()> on_change;  // With changed().
    HealthWatch::Check check_health;
    // The number under which on_begin has listed a server's job, or 0.
    std::function<Task<std::int64_t>(std::string id)> number_of;
  };

  Supervisor(EventLoop& loop, Parts parts, const settings::Settings& settings, Options options);

  // First takes over what an earlier daemon left. Returns when it has drained.
  Task<Result<>> run();

  // Asks for no jobs until take_jobs_again(), which also forgets the failures so far.
  void pause_on_request(std::string reason);
  void take_jobs_again();
  // Asks for no more jobs. Running ones are cancelled after the setting drain_timeout.
  void drain();
  // Asks for no more jobs and begins none. Returns when a later daemon would find all that it has.
  Task<> leave();
  // For a request that names a job, and does not come from its queue.
  void cancel(const std::string& id, const journal::CancelRequest& request);
  // With force, results that a server does not take at once are left for the next daemon.
  void cancel_all(const journal::CancelRequest& request);

  // Notified when any of the answers below changes.
  Notifier& changed() { return changed_; }
  [[nodiscard]] bool resumed() const { return resumed_; }
  [[nodiscard]] bool draining() const { return draining_; }
  [[nodiscard]] bool leaving() const { return leaving_; }
  // Why it takes no jobs for now. Empty if it does.
  [[nodiscard]] std::vector<Pause> pauses() const;
  [[nodiscard]] std::string pause() const { return reasons_of(pauses()); }
  [[nodiscard]] bool stopped() const { return stopped_; }
  [[nodiscard]] int slots() const { return std::max(settings_.slots, 1); }
  [[nodiscard]] const auto& jobs() const { return jobs_; }
  [[nodiscard]] std::shared_ptr<ActiveJob> find(const std::string& id) const;

 private:
  Task<Result<>> resume();
  Task<> take_from(queue::Queue& queue);
  Task<> wait_until_draining();
  Task<> wait_until_drained();
  void receive(const queue::LeasePtr& lease);
  void fail_unrun(const queue::LeasePtr& lease, std::string reason);
  void note_taken(const queue::LeasePtr& lease);
  void enqueue(const queue::LeasePtr& lease);
  void withdraw(const queue::Lease& lease, std::string reason);
  void fill_slots();
  void begin_waiting_jobs();
  Task<> announce(std::string id, std::string repository, std::string line);
  void begin(const queue::LeasePtr& lease, std::optional<journal::Ticket> ticket);
  Task<> supervise(queue::LeasePtr lease, std::shared_ptr<ActiveJob> job);
  Task<> report(queue::LeasePtr lease, JobResult result);
  void notify();
  [[nodiscard]] int free_slot() const;
  [[nodiscard]] std::vector<int> busy_slots() const;

  std::vector<queue::Queue*> queues_;
  Workers& workers_;
  JobServices& services_;
  settings::SupervisorSettings settings_;
  settings::AdmissionSettings admission_;
  Options options_;
  TaskGroup tasks_;
  DiskGuard disk_guard_;
  HealthWatch health_;
  FailureStreak failures_;
  std::string requested_pause_;
  std::map<std::string, std::shared_ptr<ActiveJob>> jobs_;
  std::deque<queue::LeasePtr> waiting_;  // They were on their way when the last slot was filled.
  queue::SlotPool pool_;                 // After the leases, so that it does not hear of their end.
  std::shared_ptr<void> only_job_;       // With `once`, from when it has that.
  Notifier changed_;
  bool resumed_ = false;
  bool draining_ = false;
  bool leaving_ = false;
  bool stopped_ = false;
  Deadline drain_deadline_ = kNever;
  Deadline idle_deadline_ = kNever;
  std::optional<journal::CancelRequest> cancel_for_all_;
};

}  // namespace stoker::daemon
