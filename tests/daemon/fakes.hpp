#pragma once

// Stand-ins for all that a supervisor touches. None has a socket, a process or a file.

#include <algorithm>
#include <deque>
#include <map>
#include <set>

#include "agent/daemon/supervisor/parts.hpp"
#include "agent/queue/queue.hpp"
#include "common/async/stop_token.hpp"

namespace stoker::daemon {

class FakeQueue final : public queue::Queue {
 public:
  std::vector<queue::Assignment> left_over;
  std::map<std::string, JobResult> results;
  std::map<std::string, std::weak_ptr<queue::Lease>> leases;
  std::map<std::string, int> journal_news;
  int refused_results = 0;  // So many tries to store one fail.
  bool retries = true;

  // It is taken when a slot can be reserved.
  void add(queue::Assignment job) {
    ready_.push_back(std::move(job));
    changed_.notify();
  }
  // It comes whatever the demand.
  void deliver(queue::Assignment job) {
    on_its_way_.push_back(std::move(job));
    changed_.notify();
  }
  void fail_with(Error error) {
    failure_ = std::move(error);
    changed_.notify();
  }
  [[nodiscard]] std::size_t untaken() const { return ready_.size(); }

  Task<Result<std::vector<queue::LeasePtr>>> resume(queue::SlotPermit permit) override {
    std::vector<queue::LeasePtr> resumed;
    for (auto& job : left_over) resumed.push_back(lease(std::move(job), permit.reserve_next()));
    co_return resumed;
  }

  Task<Result<queue::LeasePtr>> acquire(queue::SlotPermit permit) override {
    permit.watch([this](queue::Demand /*demand*/) { changed_.notify(); });
    while (true) {
      if (const auto failure = std::exchange(failure_, std::nullopt)) co_return *failure;
      if (!on_its_way_.empty()) co_return lease(pop(on_its_way_), permit.reserve_next());
      if (permit.demand() == queue::Demand::closed) co_return queue::LeasePtr();
      auto reservation = ready_.empty() ? std::nullopt : permit.reserve();
      if (reservation) co_return lease(pop(ready_), std::move(*reservation));
      co_await changed_.wait();
    }
  }

  void stop_retrying() override { retries = false; }

 private:
  class FakeLease final : public queue::Lease {
   public:
    FakeLease(FakeQueue& owner, queue::Assignment job, queue::Reservation place)
        : Lease(std::move(job), std::move(place)), owner_(owner) {}

    void journal_grew() override { ++owner_.journal_news[id()]; }
    Task<Result<>> complete(JobResult result) override {
      if (owner_.refused_results-- > 0) co_return machine_error("the disk is full");
      owner_.results[id()] = std::move(result);
      co_return success();
    }

   private:
    FakeQueue& owner_;
  };

  static queue::Assignment pop(std::deque<queue::Assignment>& jobs) {
    auto first = std::move(jobs.front());
    jobs.pop_front();
    return first;
  }

  queue::LeasePtr lease(queue::Assignment job, queue::Reservation place) {
    auto made = std::make_shared<FakeLease>(*this, std::move(job), std::move(place));
    leases[made->id()] = made;
    return made;
  }

  std::deque<queue::Assignment> ready_;
  std::deque<queue::Assignment> on_its_way_;
  std::optional<Error> failure_;
  Notifier changed_;
};

// It runs until the test ends it.
class FakeJob final : public ActiveJob {
 public:
  Job job;
  int slot_number = 0;
  bool is_adopted = false;
  bool is_cleared = false;
  std::vector<journal::CancelRequest> requests;

  void end(Conclusion conclusion = Conclusion::success) {
    conclusion_ = conclusion;
    over_.request_stop();
  }

  Task<JobResult> run() override {
    co_await over_.wait();
    ended_ = true;
    progress_.notify();
    co_return JobResult{conclusion_};
  }
  void cancel(const journal::CancelRequest& request) override { requests.push_back(request); }
  void grant_clearance() override { is_cleared = true; }
  [[nodiscard]] int slot() const override { return slot_number; }
  [[nodiscard]] bool ended() const override { return ended_; }
  Notifier& progress() override { return progress_; }

 private:
  Conclusion conclusion_ = Conclusion::success;
  StopToken over_;
  bool ended_ = false;
  Notifier progress_;
};

class FakeHost final : public Workers, public Disks, public JobServices {
 public:
  std::map<std::string, Result<std::optional<journal::Ticket>>> tickets;
  std::map<std::string, std::shared_ptr<FakeJob>> jobs;
  Strings abandoned;
  std::string disk_trouble;
  Obstacle disk_obstacle;
  std::vector<std::vector<int>> evictions;  // The slots that each had to spare.
  std::unique_ptr<StopToken> eviction_end;  // If set, an eviction lasts until then.
  std::set<std::string> admitted;
  Result<> admission;
  bool has_stopped = false;

  Result<> prepare() override { return success(); }
  [[nodiscard]] Result<std::optional<journal::Ticket>> ticket_of(
      const std::string& id) const override {
    const auto found = tickets.find(id);
    if (found == tickets.end()) return std::optional<journal::Ticket>();
    return found->second;
  }
  Strings unfinished_besides(const Strings& known) override {
    Strings ids;
    for (const auto& entry : tickets) {
      if (std::ranges::count(known, entry.first) == 0) ids.push_back(entry.first);
    }
    return ids;
  }
  void abandon(const std::string& id) override { abandoned.push_back(id); }
  void forget(const std::string& id) override { tickets.erase(id); }
  std::shared_ptr<ActiveJob> assign(queue::Assignment& assignment, int slot,
                                    std::optional<journal::Ticket> ticket) override {
    auto made = std::make_shared<FakeJob>();
    made->job = std::move(assignment.job);
    made->slot_number = ticket ? ticket->slot : slot;
    made->is_adopted = ticket.has_value();
    jobs[assignment.id] = made;
    return made;
  }

  std::string shortage() override { return disk_trouble; }
  Obstacle obstacle(Scrutiny /*scrutiny*/) override { return disk_obstacle; }
  Task<Result<>> evict(std::vector<int> busy_slots) override {
    evictions.push_back(std::move(busy_slots));
    if (eviction_end) co_await eviction_end->wait();
    co_return success();
  }

  Result<> admit(queue::Assignment& assignment) override {
    if (admission) admitted.insert(assignment.id);
    return admission;
  }
  Task<> save_tokens() override { co_return; }
  Task<> dismiss(std::string id) override {
    admitted.erase(id);
    co_return;
  }
  Task<> stop() override {
    has_stopped = true;
    co_return;
  }
};

}  // namespace stoker::daemon
