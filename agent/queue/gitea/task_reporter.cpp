#include "agent/queue/gitea/task_reporter.hpp"

#include "common/log.hpp"

namespace stoker::queue::gitea {
namespace {

using namespace std::chrono_literals;

// The reply to a heartbeat is the only way to hear of a cancellation.
constexpr Duration kHeartbeat = 1s;
// Between requests while a log trickles. Each is a transaction in the server's database.
constexpr Duration kGathering = 200ms;
// How long the server may refuse a log, and then a result. One that is away is waited for, unless
// the daemon is draining.
constexpr Duration kLongestLogging = 10min;
constexpr Duration kLongestReporting = 5min;
// The result waits for the summaries, which matter less.
constexpr Duration kLongestSummarizing = 15s;

// An update repeats all steps so far, so beyond this many they wait for the heartbeat.
constexpr std::size_t kMostStepsToldAtOnce = 50;
constexpr std::int64_t kRowsPerTurn = 10'000;

// Proxies tend to refuse a megabyte.
constexpr std::size_t kUsualBatch = std::size_t{512} * 1024;
// The server drops a larger output in silence.
constexpr std::size_t kLongestOutputName = 255;
constexpr std::size_t kLargestOutput = std::size_t{1024} * 1024;

}  // namespace

TaskReporter::TaskReporter(const RunnerService& service, std::string task_id,
                           std::optional<SummaryService> summary_service, Ties ties)
    : service_(service),
      task_id_(std::move(task_id)),
      summary_service_(std::move(summary_service)),
      ties_(std::move(ties)),
      backoff_(250ms, 5s),
      batch_bytes_(kUsualBatch) {}

// A task may be several jobs. The daemon's log knows the latest by its folder's name.
std::string TaskReporter::about_job(std::string_view message) const {
  for (auto section = sections_.rbegin(); section != sections_.rend(); ++section) {
    if (section->journal)
      return concat(section->journal->path().filename().string(), ": ", message);
  }
  return std::string(message);
}

void TaskReporter::add(Section section) {
  if (!sections_.empty()) sections_.back().is_complete = true;
  sections_.push_back(std::move(section));
  changed_.notify();
}

void TaskReporter::conclude(JobResult result, std::size_t step_count, const Strings& warnings) {
  add({.is_complete = true});
  const auto now = timestamp_now();
  for (const auto& warning : warnings) {
    const auto line = concat("##[warning]", warning);
    last_rows_.push_back(Row{now, line}.json());
  }
  for (const auto& [name, value] : std::exchange(result.outputs, {})) {
    if (name.size() <= kLongestOutputName && value.size() <= kLargestOutput) {
      result.outputs.set(name, value);
    } else {
      const auto warning = concat(
          "##[warning]The output '", name,
          "' is left out. The server takes names of up to 255 bytes and values of up to 1 MiB.");
      last_rows_.push_back(Row{now, warning}.json());
    }
  }
  // The server seals a log only together with a new row.
  const auto last = concat("Result: ", name_of(result.conclusion),
                           result.reason.empty() ? "" : ". ", result.reason);
  last_rows_.push_back(Row{now, last}.json());
  result_ = std::move(result);
  step_count_ = step_count;
}

void TaskReporter::abandon() {
  abandoned_.request_stop();
  changed_.notify();
}

// The log comes first: an ephemeral runner is deleted with the result.
Task<remote::Settlement> TaskReporter::run() {
  co_await stream();
  if (abandoned_.stop_requested()) co_return remote::Settlement::left;
  const bool is_sealed = co_await insist(&TaskReporter::seal_log, kLongestLogging);
  if (!is_sealed && (ties_.retries.stop_requested() || is_draining()))
    co_return remote::Settlement::left;
  if (!is_sealed)
    log::error(about_job(concat("A part of the log of task ", task_id_, " could not be stored")));
  // The steps' results lie in what is left of it.
  co_await skip_rows(INT64_MAX);
  if (summary_service_) co_await send_summaries();
  const bool is_told = co_await insist(&TaskReporter::send_result, kLongestReporting);
  co_return is_told ? remote::Settlement::settled : remote::Settlement::left;
}

Task<> TaskReporter::stream() {
  const auto goes_on = [&] { return !result_ && !abandoned_.stop_requested(); };
  for (auto heartbeat = Clock::now(); goes_on();) {
    const auto seen = changed_.count();
    const auto gathered = after(kGathering);
    auto outcome = co_await send_rows();
    if (Clock::now() >= heartbeat ||
        (told_steps_.size() <= kMostStepsToldAtOnce && log_.steps() != told_steps_)) {
      heartbeat = after(kHeartbeat);
      const auto told = co_await send_state();
      if (told == Outcome::failed) outcome = told;
    }
    if (outcome != Outcome::failed) backoff_.reset();
    if (outcome == Outcome::more) continue;
    if (outcome == Outcome::done && changed_.count() == seen) co_await changed_.wait(heartbeat);
    const auto until = outcome == Outcome::failed ? after(backoff_.next()) : gathered;
    while (goes_on() && Clock::now() < until) co_await changed_.wait(until);
  }
}

Task<bool> TaskReporter::insist(Task<Outcome> (TaskReporter::*attempt)(), Duration retry_time) {
  auto deadline = after(retry_time);
  bool is_away = false;
  for (auto heartbeat = after(kHeartbeat); !ties_.claim.is_lost();) {
    auto trying = (this->*attempt)();
    const auto outcome = co_await std::move(trying);
    if (outcome == Outcome::done) break;
    if (outcome == Outcome::more) {
      deadline = after(retry_time);
      backoff_.reset();
    } else {
      const auto pause = backoff_.next();
      const bool rested = co_await ties_.retries.sleep(pause);
      if (!rested || (Clock::now() >= deadline && (is_draining() || !is_away)))
        co_return ties_.claim.is_lost();
    }
    if (Clock::now() < heartbeat) continue;
    const auto told = co_await send_state();
    if (std::exchange(is_away, told == Outcome::failed) && !is_away) deadline = after(retry_time);
    heartbeat = after(kHeartbeat);
  }
  co_return true;
}

Task<Answer> TaskReporter::send(std::string_view method, std::string json) {
  auto call = service_.call(method, std::move(json));
  call.stop = &abandoned_;
  if (ties_.retries.stop_requested()) call.limit = 5s;
  auto answer = co_await service_.send(call);
  if (answer.refusal == Refusal::unknown_runner || answer.refusal == Refusal::unknown_task) {
    is_log_closed_ = true;
    // An ephemeral runner is deleted the moment that its task is cancelled.
    auto reason = service_.runner().is_ephemeral
                      ? "The job was cancelled at the server."
                      : concat("The server has taken the job away: ", answer.error->message);
    if (ties_.claim.lose(std::move(reason))) ties_.on_news();
  } else if (!answer.error) {
    outage_.end();
  } else if (answer.refusal != Refusal::log_closed &&
             outage_.fail({*answer.error, remote::Failure::Kind::passing}, Clock::now()).is_news) {
    log::warn(about_job(
        answer.error->during(concat("Cannot report on task ", task_id_, " for now")).one_line()));
  }
  co_return answer;
}

// A log can be gigabytes, so other jobs get their turns.
Task<> TaskReporter::skip_rows(std::int64_t until) {
  while (log_.rows() < until) {
    if (const auto row = log_.next(); !row || !*row) co_return;
    if (log_.rows() % kRowsPerTurn == 0) co_await changed_.wait(Clock::now());
  }
}

Task<> TaskReporter::read_rows() {
  co_await skip_rows(stored_);
  std::size_t bytes = 0;
  for (const auto& row : unsent_) bytes += row.size();
  while (bytes < batch_bytes_) {
    const auto row = log_.next();
    if (!row) log::warn(about_job(row.error().one_line()));
    if (!row || !*row) co_return;
    if (log_.rows() <= stored_) continue;
    bytes += unsent_.emplace_back((*row)->json()).size();
  }
}

// It may have more than was just sent, from an earlier daemon, or less than before, from a backup.
void TaskReporter::acknowledge(std::int64_t stored) {
  if (stored < stored_) log_ = TaskLog(sections_);
  const auto taken = stored < stored_ ? std::ssize(unsent_) : stored - stored_;
  unsent_.erase(unsent_.begin(),
                unsent_.begin() + std::min<std::int64_t>(taken, std::ssize(unsent_)));
  stored_ = stored;
}

std::string TaskReporter::log_request(const Strings& rows, bool is_last) const {
  return concat(R"({"taskId":")", task_id_, R"(","index":")", stored_, R"(","noMore":)",
                is_last ? "true" : "false", R"(,"rows":[)", join(rows, ","), "]}");
}

Task<TaskReporter::Outcome> TaskReporter::send_rows() {
  if (!is_log_closed_) co_await read_rows();
  if (is_log_closed_ || unsent_.empty()) co_return Outcome::done;
  auto request = log_request(unsent_, false);
  const bool is_full = request.size() >= batch_bytes_;
  const auto answer = co_await send("UpdateLog", std::move(request));
  if (answer.status == http::kPayloadTooLarge && unsent_.size() > 1) {
    batch_bytes_ = std::max<std::size_t>(batch_bytes_ / 2, 1);
    unsent_.clear();
    log_ = TaskLog(sections_);
    co_return Outcome::more;
  }
  is_log_closed_ = answer.refusal != Refusal::passing;
  if (answer.error) co_return is_log_closed_ ? Outcome::done : Outcome::failed;
  const auto before = stored_;
  acknowledge(wire::integer(answer.body["ackIndex"]));
  if (stored_ == before) co_return Outcome::failed;
  co_return is_full || result_ ? Outcome::more : Outcome::done;
}

Task<TaskReporter::Outcome> TaskReporter::seal_log() {
  const auto sent = co_await send_rows();
  if (sent != Outcome::done || is_log_closed_) co_return sent;
  auto request = log_request(last_rows_, true);
  const auto answer = co_await send("UpdateLog", std::move(request));
  if (answer.error) co_return answer.refusal == Refusal::passing ? Outcome::failed : Outcome::done;
  const auto before = stored_;
  acknowledge(wire::integer(answer.body["ackIndex"]));
  if (stored_ == before + std::ssize(last_rows_)) co_return Outcome::done;
  co_return stored_ == before ? Outcome::failed : Outcome::more;
}

// Before the result, with which the job's token ends.
Task<> TaskReporter::send_summaries() {
  if (log_.lacks_summaries())
    log::warn(about_job(
        concat("Task ", task_id_, " has over 1 MiB of step summaries, so some are left out")));
  unsent_summaries_ = log_.summaries();
  const bool is_sent = co_await insist(&TaskReporter::send_summary, kLongestSummarizing);
  if (!is_sent)
    log::warn(about_job(concat("The step summaries of task ", task_id_, " could not be stored")));
}

Task<TaskReporter::Outcome> TaskReporter::send_summary() {
  if (unsent_summaries_.empty()) co_return Outcome::done;
  const auto first = unsent_summaries_.begin();
  auto call = summary_service_->upload(first->first, first->second);
  call.stop = &ties_.retries;
  const auto reply = co_await service_.client().send(call);
  if (!reply || http::may_pass(reply)) co_return Outcome::failed;
  if (!reply->ok()) {
    log::warn(about_job(wire::failure_of(reply)
                            .during(concat("Cannot store a step summary of task ", task_id_))
                            .one_line()));
  }
  unsent_summaries_.erase(first);
  co_return Outcome::more;
}

// A step that an update leaves out goes back to running.
Array TaskReporter::step_states(bool is_final) const {
  const auto steps =
      is_final ? at_end(log_.steps(), step_count_, std::max(stored_, log_.rows())) : log_.steps();
  Array states;
  for (const auto& [position, step] : steps) {
    Object state{{"id", concat(position)},
                 {"logIndex", concat(step.first_row)},
                 {"logLength", concat(step.rows)}};
    if (!step.started_at.empty()) state.set("startedAt", step.started_at);
    if (!step.stopped_at.empty()) state.set("stoppedAt", step.stopped_at);
    if (step.conclusion) state.set("result", result_name(*step.conclusion));
    states.emplace_back(std::move(state));
  }
  return states;
}

Task<TaskReporter::Outcome> TaskReporter::send_state() {
  // After a rewind, steps that have ended would be left out.
  if (!is_log_closed_) co_await read_rows();
  told_steps_ = log_.steps();
  if (ties_.claim.is_lost()) co_return Outcome::done;
  const Object state{{"id", task_id_}, {"steps", step_states(false)}};
  auto request = wire::write(Object{{"state", state}});
  const auto answer = co_await send("UpdateTask", std::move(request));
  if (answer.error) co_return Outcome::failed;
  const auto result = answer.body["state"]["result"].to_string();
  bool is_news = false;
  if (result == result_name(Conclusion::cancelled)) {
    is_news = ties_.claim.cancel("The job was cancelled at the server.");
  } else if (!result.empty() && result != "RESULT_UNSPECIFIED") {
    is_news = ties_.claim.cancel(
        "The server has ended the job, as it does with one that is silent or runs too long.");
  } else {
    is_news = ties_.claim.confirm();
  }
  if (is_news) ties_.on_news();
  co_return Outcome::done;
}

// The result releases the jobs that need the outputs, so it goes with the last of them.
Task<TaskReporter::Outcome> TaskReporter::send_result() {
  auto& unsent = result_->outputs;
  Object outputs;
  std::size_t bytes = 0;
  for (const auto& [name, value] : unsent) {
    bytes += value.size();
    if (bytes > batch_bytes_ && !outputs.empty()) break;
    outputs.set(name, value);
  }
  const bool is_final = outputs.size() == unsent.size();
  Object state{{"id", task_id_}, {"steps", step_states(is_final)}};
  if (is_final)
    state.set_all({{"result", result_name(result_->conclusion)}, {"stoppedAt", timestamp_now()}});
  auto request = wire::write(Object{{"state", state}, {"outputs", outputs}});
  const auto answer = co_await send("UpdateTask", std::move(request));
  if (answer.status == http::kPayloadTooLarge && outputs.size() > 1) {
    batch_bytes_ /= 2;
    co_return Outcome::more;
  }
  const bool is_refused =
      answer.status == http::kPayloadTooLarge || answer.refusal == Refusal::bad_request;
  if (is_refused && !unsent.empty()) {
    // The job must end all the same, and nothing may go on without its outputs.
    log::error(about_job(
        answer.error->during(concat("Failing task ", task_id_, ", whose outputs were refused"))
            .one_line()));
    result_ = JobResult();
    co_return Outcome::more;
  }
  if (answer.error) co_return is_refused || ties_.claim.is_lost() ? Outcome::done : Outcome::failed;
  for (const auto& [name, value] : std::exchange(unsent, {})) {
    if (!outputs.contains(name)) unsent.set(name, value);
  }
  co_return is_final ? Outcome::done : Outcome::more;
}

}  // namespace stoker::queue::gitea
