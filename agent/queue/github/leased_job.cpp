#include "agent/queue/github/leased_job.hpp"

#include <algorithm>
#include <utility>

#include "agent/history/log_loss.hpp"
#include "agent/queue/github/reporting/completion.hpp"
#include "common/async/off_loop.hpp"
#include "common/dates.hpp"
#include "common/log.hpp"

namespace stoker::queue::github {
namespace {

using namespace std::chrono_literals;

constexpr Duration kUsualLease = 10min;
constexpr Duration kRenewalInterval = 60s;
// GitHub may still take a job's calls for this long after its lease has run out.
constexpr Duration kLeaseGrace = 5min;
// How long an ended job holds its slot while its logs cannot be stored.
constexpr Duration kLongestReporting = 15min;
constexpr Duration kLastTries = 10s;
// No failure of the results service may fail a job, so it cannot hold one back for ever either.
constexpr Duration kLongestWaitForUpdate = 30s;
// For a job that GitHub has given up, while the next one may be waiting for its slot.
constexpr Duration kTimeToMakeWay = 20s;

// By the server's own clock, if it shows it.
Duration lease_in(const http::Reply& reply) {
  const auto until = wire::body_of(reply)["lockedUntil"].to_string();
  const auto end = parse_rfc3339(until);
  const auto skew = clock_difference(reply);
  if (!end || !skew) return kUsualLease;
  return std::max<Duration>(std::chrono::floor<Duration>(*end - WallClock::now()) - *skew, 3s);
}

// A proxy's or a gateway's 404 does not say that the job is gone.
bool says_gone(const Result<http::Reply>& reply) {
  return wire::status_of(reply) == http::kNotFound && wire::body_of(reply)["source"].truthy();
}

bool objects_to_content(const Result<http::Reply>& reply) {
  constexpr int kUnprocessable = 422;
  const auto status = wire::status_of(reply);
  return status == http::kBadRequest || status == http::kPayloadTooLarge ||
         status == kUnprocessable;
}

http::Call ended_by(StopToken& stop, http::Call call) {
  call.stop = &stop;
  return call;
}

}  // namespace

LeasedJob::LeasedJob(Assignment job, Reservation place, JobAddress address, Surroundings queue)
    : Lease(std::move(job), std::move(place)),
      queue_(std::move(queue)),
      address_(std::move(address)),
      lease_end_(after(kUsualLease)),
      retries_(&queue_.retries),
      reporting_retries_(&retries_),
      first_renewal_(&retries_),
      reporters_(queue_.protocol.client().loop()),
      tasks_(queue_.protocol.client().loop()),
      progress_(journal::JobFolder(queue_.jobs_directory / id()), address_.job_id),
      results_(queue_.protocol, address_, reporters_.stop_token(), reporting_retries_),
      updates_(results_, progress_),
      uploads_(queue_.protocol.client().loop(), results_, progress_),
      feed_(queue_.protocol.client(),
            ended_by(reporters_.stop_token(),
                     queue_.protocol.call("GET", address_.feed_url, address_.token)),
            progress_) {}

void LeasedJob::start() {
  if (phase_ != Phase::dormant) return;
  phase_ = Phase::following;
  journal_grew();
  tasks_.spawn(keep_lease());
  tasks_.spawn(keep_time());
  tasks_.spawn(report_end());
  reporters_.spawn(updates_.run());
  reporters_.spawn(feed_.run());
}

void LeasedJob::journal_grew() {
  if (phase_ != Phase::following) return;
  const auto changed = progress_.catch_up();
  if (!changed) log::warn(changed.error().during(id()).one_line());
  announce(changed ? *changed : std::vector<int>());
  if (progress_.events_read() > 0 && !std::exchange(has_begun_, true))
    tasks_.spawn(queue_.on_begun());
}

void LeasedJob::announce(const std::vector<int>& changed) {
  updates_.on_progress(changed);
  uploads_.on_progress(changed);
  feed_.on_progress();
}

Task<Result<>> LeasedJob::complete(JobResult result) {
  start();
  queue_.on_completing();
  result_ = std::move(result);
  changed_.notify();
  co_await tasks_.join();
  queue_.on_completed(is_abandoned() ? remote::Settlement::settled : remote::Settlement::left);
  co_return success();
}

bool LeasedJob::cancel_within(Duration timeout, Deadline since) {
  const bool is_earlier = wind_down(timeout, since);
  if (claim_.cancel("The job was cancelled at GitHub.")) cancel({claim_.reason()});
  return is_earlier;
}

// An offer alone ends no job: a renewal says whether it is gone.
void LeasedJob::make_way() {
  is_in_the_way_ = true;
  if (claim_.is_lost()) wind_down(kTimeToMakeWay);
  next_renewal_ = Clock::now();
  changed_.notify();
}

void LeasedJob::lose(std::string reason) {
  stop_reporting();
  retries_.request_stop();
  if (claim_.lose(std::move(reason))) cancel({claim_.reason()});
  if (is_in_the_way_) wind_down(kTimeToMakeWay);
  queue_.on_abandoned();
}

bool LeasedJob::wind_down(Duration timeout, Deadline since) {
  const bool is_earlier = wind_down_.tighten(WindDown::within(timeout, since));
  changed_.notify();
  return is_earlier;
}

void LeasedJob::stop_reporting() {
  reporters_.stop_token().request_stop();
  reporting_retries_.request_stop();
}

// False too once the job is over.
bool LeasedJob::is_before(Deadline deadline) {
  return !tasks_.stop_token().stop_requested() && Clock::now() < deadline;
}

Task<> LeasedJob::keep_lease() {
  const auto& protocol = queue_.protocol;
  const Object ids{{"planId", address_.plan_id}, {"jobId", address_.job_id}};
  const auto call = ended_by(
      tasks_.stop_token(),
      protocol.call("POST", http::below(address_.run_url, "renewjob"), address_.token, ids));
  while (is_before(kNever)) {
    next_renewal_ = kNever;
    const http::RetryPolicy retry_policy{lease_end_ + kLeaseGrace};
    const auto reply = co_await protocol.client().send_with_retries(call, retry_policy);
    first_renewal_.request_stop();
    if (tasks_.stop_token().stop_requested()) co_return;
    auto pause = kRenewalInterval / 4;
    if (reply && reply->ok()) {
      const auto lease = lease_in(*reply);
      lease_end_ = after(lease);
      pause = std::min(kRenewalInterval, lease / 3);
      if (claim_.confirm()) tasks_.spawn(clear());
    } else if (says_gone(reply) || wire::status_of(reply) == http::kUnauthorized) {
      co_return lose("GitHub has taken the job away from this runner.");
    } else if (after(pause) >= retry_policy.until) {
      co_return lose(
          concat("The job's lease at GitHub has run out: ", wire::failure_of(reply).one_line()));
    } else {
      log::warn(
          wire::failure_of(reply).during(concat("Cannot renew the lease of ", id())).one_line());
    }
    next_renewal_ = std::min(next_renewal_, after(pause));
    while (is_before(next_renewal_)) co_await changed_.wait(next_renewal_);
  }
}

// GitHub issues no ID token for a job that it has not yet seen in progress.
Task<> LeasedJob::clear() {
  if (address_.has_id_token) co_await updates_.wait_for_answer(kLongestWaitForUpdate);
  if (!claim_.has_ended()) grant_clearance();
}

Task<> LeasedJob::keep_time() {
  while (is_before(wind_down_.force)) co_await changed_.wait(wind_down_.force);
  if (!result_) cancel({claim_.reason(), true});
  while (is_before(wind_down_.stop_logs)) co_await changed_.wait(wind_down_.stop_logs);
  stop_reporting();
}

Task<> LeasedJob::limit_reporting() {
  co_await reporting_retries_.sleep(kLongestReporting);
  co_await reporters_.stop_token().sleep(kLastTries);
  stop_reporting();
}

// GitHub may refuse what comes after completejob, so that goes last.
Task<> LeasedJob::report_end() {
  while (!result_ && is_before(wind_down_.stop_waiting))
    co_await changed_.wait(wind_down_.stop_waiting);
  const auto result = result_.value_or(JobResult{Conclusion::cancelled, claim_.reason()});
  auto warnings = address_.warnings;
  if (!result_) warnings.emplace_back("The runner was still cleaning up when its time ran out.");
  const journal::JobFolder folder(queue_.jobs_directory / id());
  const auto conclusion = result_ ? std::optional(result.conclusion) : std::nullopt;
  const auto loss = co_await off_loop([&] { return history::loss_in_log(folder, conclusion); });
  if (!loss.empty()) {
    log::warn(concat(id(), ": ", loss));
    warnings.push_back(loss);
    uploads_.end_with(history::warning_line(loss));
  }
  journal_grew();
  phase_ = Phase::reporting_end;
  announce(progress_.close());
  tasks_.spawn(limit_reporting());
  const auto stored = co_await uploads_.join();
  co_await reporters_.join();
  stop_reporting();

  if (!stored && !claim_.is_lost() && loss.empty()) {
    warnings.push_back(
        concat("A part of this job's log could not be stored: ", stored.error().message,
               ". All of it is on the runner, in ", progress_.log().string()));
    log::warn(warnings.back());
  }
  co_await first_renewal_.wait();
  // After a forced stop, the next daemon can still store the logs, if the job is left open.
  if (!claim_.is_lost() && (stored || !retries_.stop_requested()))
    settlement_ = co_await send_result(result, warnings);
  tasks_.stop_token().request_stop();
  changed_.notify();
  if (is_abandoned()) queue_.on_abandoned();
}

Task<remote::Settlement> LeasedJob::send_result(const JobResult& result, const Strings& warnings) {
  const http::RetryPolicy retry_policy{after(kUsualLease + kLeaseGrace), &retries_};
  auto body = completion_of(address_, result, progress_.steps(), warnings);
  for (bool is_bare = false; Clock::now() < retry_policy.until;) {
    const auto call = queue_.protocol.call("POST", http::below(address_.run_url, "completejob"),
                                           address_.token, body);
    const auto reply = co_await queue_.protocol.client().send_with_retries(call, retry_policy);
    // "Gone" is also the answer when an earlier try got through.
    if (reply && (reply->ok() || says_gone(reply))) break;
    const auto failure = wire::failure_of(reply).during("Cannot report the job's result");
    log::error(failure.during(id()).one_line());
    if (wire::status_of(reply) == http::kUnauthorized) break;
    if (objects_to_content(reply)) {
      if (std::exchange(is_bare, true)) break;
      // The job must end all the same.
      body = completion_of(address_, {.reason = failure.message}, {}, {});
      continue;
    }
    const bool rested = co_await retries_.sleep(kRenewalInterval / 4);
    if (!rested) co_return remote::Settlement::left;
  }
  co_return remote::Settlement::settled;
}

}  // namespace stoker::queue::github
