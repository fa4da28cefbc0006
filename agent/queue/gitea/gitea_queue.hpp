#pragma once

#include "agent/queue/gitea/poll_schedule.hpp"
#include "agent/queue/gitea/protocol.hpp"
#include "agent/queue/remote/remote_queue.hpp"
#include "common/async/task_group.hpp"

namespace stoker::queue::gitea {

class HeldTask;
struct TaskState;
struct TaskSurroundings;

// One registration at Gitea or Forgejo, which runs as many jobs as the daemon has room for.
class GiteaQueue final : public remote::RemoteQueue {
 public:
  GiteaQueue(http::Client& client, Registration registration, Path jobs_directory);
  ~GiteaQueue() override;

  Task<Result<std::vector<LeasePtr>>> resume(SlotPermit permit) override;
  Task<Result<LeasePtr>> acquire(SlotPermit permit) override;
  [[nodiscard]] bool is_receiving() const override;
  [[nodiscard]] int slots() const override;

 private:
  enum class Polling : std::uint8_t { not_yet, under_way, over };

  [[nodiscard]] bool is_connected() const override { return schedule_.is_declared(); }
  [[nodiscard]] bool was_replaced() const override;
  [[nodiscard]] bool has_task_that_wants_slot() const;
  void set_demand(Demand demand);
  void start();
  Task<> poll();
  Task<Answer> declare();
  Task<Answer> fetch();
  void heed(const Answer& answer);
  HeldTask& hold(TaskState saved, remote::Claim::Standing standing);
  void sweep();
  void announce_tasks(const SlotPermit& permit);

  Registration registration_;
  RunnerService service_;
  std::unique_ptr<TaskSurroundings> shared_;
  std::vector<std::shared_ptr<HeldTask>> tasks_;
  std::shared_ptr<void> announcement_;  // While it has a task.
  TaskGroup running_;

  Polling polling_ = Polling::not_yet;
  PollSchedule schedule_;
  std::string request_key_;
  bool takes_summaries_ = false;  // The server does.
};

}  // namespace stoker::queue::gitea
