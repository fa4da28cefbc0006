#pragma once

#include "agent/queue/gitea/protocol.hpp"
#include "agent/queue/server_queue.hpp"
#include "common/async/task_group.hpp"

namespace stoker::queue::gitea {

// The longest pause between two polls, once nothing has happened for `quiet`.
Duration poll_interval(Duration quiet);

// One registration at Gitea or Forgejo, which runs as many jobs as the daemon has room for.
class GiteaQueue final : public ServerQueue {
 public:
  GiteaQueue(http::Client& client, Registration registration, Path jobs_directory);
  ~GiteaQueue() override;

  Task<Result<std::vector<LeasePtr>>> resume(SlotPermit permit) override;
  Task<Result<LeasePtr>> acquire(SlotPermit permit) override;
  [[nodiscard]] bool is_receiving() const override;
  void stop_retrying() override;

  [[nodiscard]] const std::string& name() const override { return registration_.name; }
  [[nodiscard]] const std::string& url() const override { return registration_.url; }
  [[nodiscard]] int slots() const override;
  [[nodiscard]] std::string_view state() const override;
  [[nodiscard]] const std::string& trouble() const override { return trouble_; }

 private:
  struct Held;

  void start();
  void set_demand(Demand demand);
  Task<> poll();
  Task<Answer> declare();
  Task<Answer> fetch();
  void note_trouble(const Answer& answer);
  void note_activity();
  void sweep();
  [[nodiscard]] bool was_replaced() const;
  [[nodiscard]] bool takes_tasks() const;
  [[nodiscard]] bool has_room() const;

  Registration registration_;
  RunnerService service_;
  std::unique_ptr<Held> held_;
  TaskGroup running_;
  Demand demand_ = Demand::none;
  StopToken closed_;
  StopToken retries_;

  bool has_started_ = false;
  bool is_polling_ = false;
  bool is_declared_ = false;
  bool takes_summaries_ = false;
  bool is_spent_ = false;  // An ephemeral runner that has had its task.
  bool has_left_task_ = false;
  bool has_ended_ = false;
  std::optional<Error> fatal_;
  std::string trouble_;

  std::string tasks_version_;
  std::string request_key_;
  Deadline last_activity_;
  Deadline next_poll_;
  Deadline next_full_look_;
};

}  // namespace stoker::queue::gitea
