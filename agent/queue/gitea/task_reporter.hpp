#pragma once

#include "agent/queue/gitea/protocol.hpp"
#include "agent/queue/gitea/summaries.hpp"
#include "agent/queue/gitea/task_log.hpp"
#include "agent/queue/remote/claim.hpp"
#include "agent/queue/remote/outage.hpp"

namespace stoker::queue::gitea {

// All that the server hears of one task: its log, its steps, that it is alive, and its result.
class TaskReporter {
 public:
  struct Ties {
    remote::Claim& claim;           // It is kept as the server says.
    std::function<void()> on_news;  // Of that.
    const StopToken& draining;
    StopToken& retries;  // Once this stops, the next failure after conclude() is the last.
  };

  TaskReporter(const RunnerService& service, std::string task_id,
               std::optional<SummaryService> summary_service, Ties ties);

  // Returns some time after conclude().
  Task<remote::Settlement> run();

  // What was added before it is complete.
  void add(Section section);
  void journal_grew() { changed_.notify(); }
  // The warnings come last in the log, before the result.
  void conclude(JobResult result, std::size_t step_count, const Strings& warnings);
  // Makes run() return, and leaves the task open.
  void abandon();

 private:
  enum class Outcome : std::uint8_t { done, more, failed };

  Task<> stream();
  Task<> send_summaries();
  Task<Outcome> send_rows();
  Task<Outcome> send_state();
  Task<Outcome> seal_log();
  Task<Outcome> send_summary();
  Task<Outcome> send_result();
  Task<bool> insist(Task<Outcome> (TaskReporter::*attempt)(), Duration retry_time);
  Task<Answer> send(std::string_view method, std::string json);

  Task<> skip_rows(std::int64_t until);
  Task<> read_rows();
  void acknowledge(std::int64_t stored);
  [[nodiscard]] std::string log_request(const Strings& rows, bool is_last) const;
  [[nodiscard]] Array step_states(bool is_final) const;
  [[nodiscard]] std::string about_job(std::string_view message) const;
  [[nodiscard]] bool is_draining() const { return ties_.draining.stop_requested(); }

  const RunnerService& service_;
  std::string task_id_;
  std::optional<SummaryService> summary_service_;
  Ties ties_;
  Notifier changed_;
  StopToken abandoned_;
  http::Backoff backoff_;
  remote::Outage outage_;

  std::vector<Section> sections_;
  TaskLog log_{sections_};
  std::int64_t stored_ = 0;  // The rows that the server has.
  Strings unsent_;           // The next ones, as JSON.
  std::size_t batch_bytes_;
  bool is_log_closed_ = false;
  StepStates told_steps_;

  std::optional<JobResult> result_;
  std::size_t step_count_ = 0;
  Strings last_rows_;
  std::map<std::size_t, std::string> unsent_summaries_;
};

}  // namespace stoker::queue::gitea
