#pragma once

#include "agent/queue/github/session.hpp"
#include "agent/queue/server_queue.hpp"
#include "common/async/off_loop.hpp"
#include "common/async/task_group.hpp"

namespace stoker::queue::github {

class LeasedJob;

// One registration at GitHub, which runs one job at a time.
class GitHubQueue final : public ServerQueue {
 public:
  GitHubQueue(const Protocol& protocol, Registration registration, Path jobs_directory);
  ~GitHubQueue() override;

  Task<Result<std::vector<LeasePtr>>> resume(SlotPermit permit) override;
  // Polls, also while a job runs: that is how its cancellation comes.
  Task<Result<LeasePtr>> acquire(SlotPermit permit) override;
  [[nodiscard]] bool is_receiving() const override { return is_noting_ || (!job_ && !has_ended_); }
  void stop_retrying() override;

  [[nodiscard]] const std::string& name() const override { return registration_.name; }
  [[nodiscard]] const std::string& url() const override { return registration_.url; }
  [[nodiscard]] std::string_view state() const override;
  [[nodiscard]] const std::string& trouble() const override { return outage_.trouble(); }
  [[nodiscard]] std::string version_warning() const override;

 private:
  class JobLease;

  Task<Result<std::optional<Assignment>>> take();
  LeasePtr lease(Assignment assignment, const SlotPermit& permit);
  void set_demand(Demand demand);
  Task<Result<>> finish(JobResult result);
  [[nodiscard]] bool should_end() const {
    return !job_ && (demand_ == Demand::closed || is_spent_);
  }
  // A poll could then bring only the next job, which may be offered once this one is complete.
  [[nodiscard]] bool is_finishing_last_job() const {
    return is_finishing_ && demand_ == Demand::closed;
  }
  [[nodiscard]] Session::Status status() const;
  void reconsider();
  Task<remote::Attempt<std::optional<Assignment>>> take_one_message();
  Task<remote::Attempt<Message>> listen();
  Task<> leave_during(std::shared_ptr<StopToken> poll);
  Task<> rest(Duration duration);
  Task<bool> recover_from(const remote::Failure& failure);
  void warn_of_version();
  Task<> keep_for_later(const Value& offer);
  Task<Result<std::optional<Assignment>>> act_on(const Message& message);
  Task<Result<std::optional<Assignment>>> accept(const Value& offer);
  Result<Assignment> begin(const std::string& id, const Value& message);

  const Protocol& protocol_;
  Registration registration_;
  Path jobs_directory_;
  SignIn sign_in_;
  Session session_;
  std::weak_ptr<Lease> lease_;
  Demand demand_ = Demand::none;

  std::unique_ptr<LeasedJob> job_;
  Value early_offer_;  // One that came during a job, and is taken up after it.
  bool has_been_asked_to_update_ = false;
  bool is_finishing_ = false;
  bool is_spent_ = false;  // An ephemeral runner that has had its job.
  StopToken retries_;
  bool has_ended_ = false;
  bool is_noting_ = false;

  // What take() is waiting for, and with which status if that is a poll.
  std::shared_ptr<StopToken> wait_;
  std::optional<Session::Status> polling_as_;
  TaskGroup leaving_;
  remote::Outage outage_;
  Deadline next_version_warning_ = Clock::now();
  Strand disk_;
};

}  // namespace stoker::queue::github
