#include "agent/queue/github/leased_job.hpp"

#include <algorithm>

#include "agent/queue/github/completion.hpp"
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
// GitHub gives a job to another runner if its offer is not taken up within a minute.
constexpr Duration kTimeToMakeWay = 20s;

// By the server's own clock, if it shows it.
Duration lease_in(const http::Reply& reply) {
  const auto until = wire::body_of(reply)["lockedUntil"].to_string();
  const auto end = parse_timestamp(until.substr(0, 19) + ".0000000Z");
  const auto skew = clock_difference(reply);
  if (!end || !skew || !until.ends_with('Z')) return kUsualLease;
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

http::Call with_abort(http::Call call, StopToken& stop) {
  call.stop = &stop;
  return call;
}

}  // namespace

LeasedJob::LeasedJob(const Protocol& protocol, JobAddress address, const journal::JobFolder& folder,
                     CancelHandler on_cancel, std::function<void()> on_clearance)
    : protocol_(protocol),
      address_(std::move(address)),
      on_cancel_(std::move(on_cancel)),
      on_clearance_(std::move(on_clearance)),
      lease_end_(after(kUsualLease)),
      progress_(folder, address_.job_id),
      results_(protocol, address_, reporting_over_, reporting_retries_),
      updates_(results_, progress_),
      uploads_(protocol.client().loop(), results_, progress_),
      feed_(protocol.client(),
            with_abort(protocol.call("GET", address_.feed_url, address_.token), reporting_over_),
            progress_),
      reporters_(protocol.client().loop()),
      others_(protocol.client().loop()) {}

void LeasedJob::start() {
  if (std::exchange(has_started_, true)) return;
  journal_grew();
  others_.spawn(keep_lease());
  others_.spawn(keep_time());
  others_.spawn(report_end());
  reporters_.spawn(updates_.run());
  reporters_.spawn(feed_.run());
}

void LeasedJob::journal_grew() {
  if (!has_started_ || progress_.is_closed()) return;
  const auto changed = progress_.catch_up();
  if (!changed) log::warn(changed.error().one_line());
  note(changed ? *changed : std::vector<int>());
}

void LeasedJob::note(const std::vector<int>& changed) {
  updates_.note(changed);
  uploads_.note(changed);
  feed_.note();
}

void LeasedJob::stop_retrying() {
  first_renewal_.request_stop();
  reporting_retries_.request_stop();
  completion_retries_.request_stop();
}

void LeasedJob::stop_reporting() {
  reporting_over_.request_stop();
  reporting_retries_.request_stop();
}

void LeasedJob::lose(std::string reason) {
  is_lost_ = true;
  stop_reporting();
  stop_retrying();
  cancel(std::move(reason));
  if (is_in_the_way_) wind_down(kTimeToMakeWay);
}

void LeasedJob::cancel(std::string reason) {
  if (!cancel_reason_.empty()) return;
  cancel_reason_ = std::move(reason);
  on_cancel_({cancel_reason_});
}

void LeasedJob::wind_down(Duration timeout) {
  wind_down_.tighten(WindDown::within(timeout, Clock::now()));
  changed_.notify();
}

void LeasedJob::cancel_within(Duration timeout) {
  wind_down(timeout);
  cancel("The job was cancelled at GitHub.");
}

// An offer alone ends no job: a renewal says whether it is gone.
void LeasedJob::make_way() {
  is_in_the_way_ = true;
  if (is_lost_) wind_down(kTimeToMakeWay);
  next_renewal_ = Clock::now();
  changed_.notify();
}

// GitHub issues no ID token for a job that it has not yet seen in progress.
Task<> LeasedJob::clear() {
  if (address_.has_id_token) co_await updates_.wait_for_answer(after(kLongestWaitForUpdate));
  if (cancel_reason_.empty()) on_clearance_();
}

Task<> LeasedJob::keep_time() {
  const auto is_before = [this](const Deadline& deadline) {
    return !lease_over_.stop_requested() && Clock::now() < deadline;
  };
  while (is_before(wind_down_.force)) co_await changed_.wait(wind_down_.force);
  if (!result_) on_cancel_({cancel_reason_, true});
  while (is_before(wind_down_.stop_logs)) co_await changed_.wait(wind_down_.stop_logs);
  stop_reporting();
}

Task<> LeasedJob::keep_lease() {
  const Object ids{{"planId", address_.plan_id}, {"jobId", address_.job_id}};
  const auto call = with_abort(
      protocol_.call("POST", http::below(address_.run_url, "renewjob"), address_.token, ids),
      lease_over_);
  for (bool is_confirmed = false; !lease_over_.stop_requested();) {
    next_renewal_ = kNever;
    const http::RetryPolicy retry_policy{lease_end_ + kLeaseGrace};
    const auto reply = co_await protocol_.client().send_with_retries(call, retry_policy);
    first_renewal_.request_stop();
    if (lease_over_.stop_requested()) co_return;
    auto pause = kRenewalInterval / 4;
    if (reply && reply->ok()) {
      const auto lease = lease_in(*reply);
      lease_end_ = after(lease);
      pause = std::min(kRenewalInterval, lease / 3);
      if (!std::exchange(is_confirmed, true)) others_.spawn(clear());
    } else if (says_gone(reply) || wire::status_of(reply) == http::kUnauthorized) {
      co_return lose("GitHub has taken the job away from this runner.");
    } else if (after(pause) >= retry_policy.until) {
      co_return lose(
          concat("The job's lease at GitHub has run out: ", wire::failure_of(reply).one_line()));
    } else {
      log::warn(wire::failure_of(reply).during("Cannot renew a job's lease").one_line());
    }
    next_renewal_ = std::min(next_renewal_, after(pause));
    while (!lease_over_.stop_requested() && Clock::now() < next_renewal_)
      co_await changed_.wait(next_renewal_);
  }
}

Task<> LeasedJob::limit_reporting() {
  co_await reporting_retries_.sleep(kLongestReporting);
  co_await reporting_over_.sleep(kLastTries);
  stop_reporting();
}

Task<bool> LeasedJob::finish(JobResult result) {
  start();
  result_ = std::move(result);
  changed_.notify();
  co_await others_.join();
  co_return is_settled_ || is_lost_;
}

// GitHub may refuse what comes after completejob, so that goes last.
Task<> LeasedJob::report_end() {
  while (!result_ && Clock::now() < wind_down_.stop_waiting)
    co_await changed_.wait(wind_down_.stop_waiting);
  const auto result = result_.value_or(JobResult{Conclusion::cancelled, cancel_reason_});
  auto warnings = address_.warnings;
  if (!result_) warnings.emplace_back("The runner was still cleaning up when its time ran out.");
  journal_grew();
  note(progress_.close());
  others_.spawn(limit_reporting());
  const auto stored = co_await uploads_.join();
  co_await reporters_.join();
  stop_reporting();

  if (!stored && !is_lost_) {
    warnings.push_back(
        concat("A part of this job's log could not be stored: ", stored.error().message,
               ". All of it is on the runner, in ", progress_.log().string()));
    log::warn(warnings.back());
  }
  co_await first_renewal_.sleep(kLongestDuration);
  // After a forced stop, the next daemon can still store the logs, if the job is left open.
  if (!is_lost_ && (stored || !completion_retries_.stop_requested()))
    is_settled_ = co_await complete(result, warnings);
  lease_over_.request_stop();
  changed_.notify();
}

Task<bool> LeasedJob::complete(const JobResult& result, const Strings& warnings) {
  const http::RetryPolicy retry_policy{after(kUsualLease + kLeaseGrace), &completion_retries_};
  auto body = completion_of(address_, result, progress_.steps(), warnings);
  for (bool is_bare = false; Clock::now() < retry_policy.until;) {
    const auto call =
        protocol_.call("POST", http::below(address_.run_url, "completejob"), address_.token, body);
    const auto reply = co_await protocol_.client().send_with_retries(call, retry_policy);
    // "Gone" is also the answer when an earlier try got through.
    if (reply && (reply->ok() || says_gone(reply))) break;
    const auto failure = wire::failure_of(reply).during("Cannot report the job's result");
    log::error(failure.one_line());
    if (wire::status_of(reply) == http::kUnauthorized) break;
    if (objects_to_content(reply)) {
      if (std::exchange(is_bare, true)) break;
      body = completion_of(address_, {.reason = failure.message}, {},
                           {});  // The job must end all the same.
      continue;
    }
    const bool rested = co_await completion_retries_.sleep(kRenewalInterval / 4);
    if (!rested) co_return false;
  }
  co_return true;
}

}  // namespace stoker::queue::github
