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

http::Call with_abort(http::Call call, Abort& abort) {
  call.abort = &abort;
  return call;
}

}  // namespace

LeasedJob::LeasedJob(const Protocol& protocol, JobAddress address, const journal::JobFolder& folder,
                     std::function<void(std::string)> on_lost)
    : protocol_(protocol),
      address_(std::move(address)),
      on_lost_(std::move(on_lost)),
      lease_end_(after(kUsualLease)),
      progress_(folder, address_.job_id),
      results_(protocol, address_, reporting_over_, reporting_patience_),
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
  reporters_.spawn(updates_.run());
  reporters_.spawn(feed_.run());
}

void LeasedJob::journal_grew() {
  if (!has_started_) return;
  const auto changed = progress_.catch_up();
  if (!changed) log::warn(changed.error().one_line());
  note(changed ? *changed : std::vector<int>());
}

void LeasedJob::note(const std::vector<int>& changed) {
  updates_.note(changed);
  uploads_.note(changed);
  feed_.note();
}

void LeasedJob::lose_patience() {
  first_renewal_.trigger();
  reporting_patience_.trigger();
  completion_patience_.trigger();
}

void LeasedJob::stop_reporting() {
  reporting_over_.trigger();
  reporting_patience_.trigger();
}

void LeasedJob::lose(std::string reason) {
  is_lost_ = true;
  stop_reporting();
  lose_patience();
  on_lost_(std::move(reason));
}

Task<> LeasedJob::keep_lease() {
  const Object ids{{"planId", address_.plan_id}, {"jobId", address_.job_id}};
  const auto call = with_abort(
      protocol_.call("POST", http::below(address_.run_url, "renewjob"), address_.token, ids),
      lease_over_);
  while (true) {
    const http::Patience patience{lease_end_ + kLeaseGrace};
    const auto reply = co_await protocol_.client().send_patiently(call, patience);
    first_renewal_.trigger();
    if (lease_over_.triggered()) co_return;
    auto pause = kRenewalInterval / 4;
    if (reply && reply->ok()) {
      const auto lease = lease_in(*reply);
      lease_end_ = after(lease);
      pause = std::min(kRenewalInterval, lease / 3);
    } else if (says_gone(reply)) {
      co_return lose("GitHub has taken the job away from this runner.");
    } else if (after(pause) >= patience.until) {
      co_return lose(
          concat("The job's lease at GitHub has run out: ", wire::failure_of(reply).one_line()));
    } else {
      log::warn(wire::failure_of(reply).during("Cannot renew a job's lease").one_line());
    }
    co_await lease_over_.sleep(pause);
  }
}

Task<> LeasedJob::limit_reporting() {
  co_await reporting_over_.sleep(kLongestReporting);
  stop_reporting();
}

// GitHub may refuse what comes after completejob, so that goes last.
Task<bool> LeasedJob::finish(JobResult result) {
  start();
  journal_grew();
  note(progress_.close());
  others_.spawn(limit_reporting());
  const auto stored = co_await uploads_.join();
  co_await reporters_.join();
  stop_reporting();

  Strings warnings;
  if (!stored && !is_lost_) {
    warnings.push_back(
        concat("A part of this job's log could not be stored: ", stored.error().message,
               ". All of it is on the runner, in ", progress_.log().string()));
    log::warn(warnings.back());
  }
  co_await first_renewal_.sleep(kLongestDuration);
  bool is_settled = is_lost_;
  if (!is_settled) is_settled = co_await complete(result, warnings);
  lease_over_.trigger();
  co_await others_.join();
  co_return is_settled || is_lost_;
}

Task<bool> LeasedJob::complete(const JobResult& result, const Strings& warnings) {
  const auto url = http::below(address_.run_url, "completejob");
  const http::Patience patience{after(kUsualLease + kLeaseGrace), &completion_patience_};
  auto call = protocol_.call("POST", url, address_.token,
                             completion_of(address_, result, progress_.steps(), warnings));
  auto reply = co_await protocol_.client().send_patiently(call, patience);
  if (reply && !reply->ok() && !http::may_pass(reply) && !says_gone(reply)) {
    // Something in it is not to GitHub's taste. The job must end all the same.
    const JobResult bare{
        .reason = wire::failure_of(reply).during("GitHub refused the job's result").message};
    log::error(bare.reason);
    call = protocol_.call("POST", url, address_.token, completion_of(address_, bare, {}, {}));
    reply = co_await protocol_.client().send_patiently(call, patience);
  }
  // "Gone" is also the answer when an earlier try got through.
  if (reply && (reply->ok() || says_gone(reply))) co_return true;
  log::error(wire::failure_of(reply).during("Cannot report a job's result").one_line());
  co_return !http::may_pass(reply) || !completion_patience_.triggered();
}

}  // namespace stoker::queue::github
