#pragma once

#include "agent/queue/gitea/protocol.hpp"
#include "agent/queue/gitea/summaries.hpp"
#include "agent/queue/gitea/task_log.hpp"
#include "common/http/backoff.hpp"

namespace stoker::queue::gitea {

// All that the server hears of one task: its log, its steps, that it is alive, and its result.
class TaskReporter {
 public:
  // `on_news` is called when is_confirmed() or ending() has changed.
  TaskReporter(const RunnerService& service, std::string task_id,
               std::optional<SummaryService> summary_service, std::function<void()> on_news);

  // Returns some time after conclude(). False if the server could not be told, and a later daemon
  // should try again.
  Task<bool> run();

  // What was added before it is complete.
  void add(Section section);
  void journal_grew() { changed_.notify(); }
  void conclude(JobResult result, std::size_t step_count);
  void drain() { is_draining_ = true; }
  // Gives up at the next failure after conclude().
  void stop_retrying();
  // Makes run() return, and leaves the task open.
  void abandon();

  // Whether the server has said that the task is still this runner's.
  [[nodiscard]] bool is_confirmed() const { return is_confirmed_; }
  // Why the server has ended the task, if it has.
  [[nodiscard]] const std::string& ending() const { return ending_; }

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
  void note_ending(std::string reason);

  const RunnerService& service_;
  std::string task_id_;
  std::optional<SummaryService> summary_service_;
  std::function<void()> on_news_;
  Notifier changed_;
  StopToken retries_;
  StopToken abandoned_;
  http::Backoff backoff_;
  bool is_in_trouble_ = false;
  bool is_draining_ = false;

  std::vector<Section> sections_;
  TaskLog log_{sections_};
  std::int64_t stored_ = 0;  // The rows that the server has.
  Strings unsent_;           // The next ones, as JSON.
  std::size_t batch_bytes_;
  bool is_log_closed_ = false;
  StepStates told_steps_;

  bool is_confirmed_ = false;
  bool is_lost_ = false;  // The server takes no more calls for it.
  std::string ending_;

  std::optional<JobResult> result_;
  std::size_t step_count_ = 0;
  Strings last_rows_;
  std::map<std::size_t, std::string> unsent_summaries_;
};

}  // namespace stoker::queue::gitea
