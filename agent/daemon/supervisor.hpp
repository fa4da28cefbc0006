#pragma once

#include <map>

#include "agent/daemon/supervised_job.hpp"

namespace stoker::daemon {

// Keeps the slots filled from a queue, and hands the results back.
class Supervisor {
 public:
  struct Options {
    Path jobs_directory;
    bool throw_away = false;  // See WorkerLaunch.
    bool once = false;        // Drain after taking one job.
  };

  Supervisor(EventLoop& loop, queue::Queue& queue, const Settings& settings, Options options);

  // First takes over what an earlier daemon left. Returns when it has drained.
  Task<Result<>> run();

  // Takes no more jobs. Running ones are cancelled after the setting drain_timeout.
  void drain();
  void cancel_all(const journal::CancelRequest& request);

  // Notified when any of the answers below changes.
  Notifier& changed() { return changed_; }
  [[nodiscard]] bool resumed() const { return resumed_; }
  [[nodiscard]] bool draining() const { return draining_; }
  [[nodiscard]] bool stopped() const { return stopped_; }
  [[nodiscard]] int slots() const { return launch_.settings.slots; }
  [[nodiscard]] const auto& jobs() const { return jobs_; }
  [[nodiscard]] std::shared_ptr<SupervisedJob> find(const std::string& id) const;
  [[nodiscard]] journal::JobFolder folder_of(const std::string& id) const;

 private:
  Task<Result<>> resume();
  Task<> fill_slots();
  Task<> wait_until_drained();
  void begin(queue::Assignment assignment, std::optional<journal::Ticket> ticket);
  Task<> supervise(std::string id, std::shared_ptr<SupervisedJob> job);
  [[nodiscard]] int free_slot() const;
  [[nodiscard]] std::vector<platform::ProcessId> strays() const;

  EventLoop& loop_;
  queue::Queue& queue_;
  Options options_;
  WorkerLaunch launch_;
  BlockingThread disk_;
  TaskGroup tasks_;
  std::map<std::string, std::shared_ptr<SupervisedJob>> jobs_;
  Notifier changed_;
  bool resumed_ = false;
  bool draining_ = false;
  bool stopped_ = false;
  Deadline drain_deadline_ = kNever;
  std::optional<journal::CancelRequest> cancel_for_all_;
};

}  // namespace stoker::daemon
