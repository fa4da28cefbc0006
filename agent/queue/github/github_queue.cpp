#include "agent/queue/github/github_queue.hpp"

#include "agent/queue/github/leased_job.hpp"
#include "agent/queue/github/timeline_refusal.hpp"
#include "common/crypto/crypto.hpp"
#include "common/log.hpp"
#include "platform/secrets.hpp"
#include "platform/system.hpp"

namespace stoker::queue::github {
namespace {

using namespace std::chrono_literals;

// For a server that answers a poll at once, with nothing new.
constexpr Duration kPollPause = 1s;
constexpr Duration kOfferInFlight = 500ms;
constexpr Duration kAcquireRetryTime = 2min;
constexpr Duration kLongestWaitToBegin = 15min;
constexpr int kJobStateFormat = 1;
constexpr std::size_t kLargestJobNote = std::size_t{256} * 1024 * 1024;

// All that a later daemon needs to go on reporting. It holds the job's secrets, and goes with the
// job.
Result<> note_job(const Path& folder, const std::string& id, const std::string& message) {
  const Object note{{"format", double{kJobStateFormat}},
                    {"assignment", id},
                    {"acquired_at", timestamp_now()},
                    {"message", message}};
  STOKER_LET(sealed, platform::seal_secret(wire::write(note)));
  return platform::replace_private_file(job_note(folder), sealed, platform::Durability::synced);
}

}  // namespace

GitHubQueue::GitHubQueue(const Protocol& protocol, Registration registration, Path jobs_directory)
    : protocol_(protocol),
      registration_(std::move(registration)),
      jobs_directory_(std::move(jobs_directory)),
      sign_in_(protocol, registration_),
      session_(protocol, registration_, sign_in_),
      leaving_(protocol.client().loop()),
      outage_(protocol.refusal_timeout()) {}

GitHubQueue::~GitHubQueue() = default;

std::string_view GitHubQueue::state() const {
  if (has_ended_) return "ended";
  if (!trouble().empty()) return "unreachable";
  if (!session_.is_open()) return "connecting";
  return job_ ? "busy" : "online";
}

std::string GitHubQueue::version_warning() const {
  const auto warning = age_warning(protocol_.version(), WallClock::now());
  return warning ? warning->one_line() : "";
}

void GitHubQueue::warn_of_version() {
  if (Clock::now() < next_version_warning_) return;
  next_version_warning_ = after(24h);
  if (const auto warning = version_warning(); !warning.empty())
    log::warn(concat(registration_.name, ": ", warning));
}

class GitHubQueue::JobLease final : public Lease {
 public:
  JobLease(GitHubQueue& queue, Assignment job, Reservation place)
      : Lease(std::move(job), std::move(place)), queue_(queue) {}

  void journal_grew() override {
    if (queue_.job_) queue_.job_->journal_grew();
  }
  Task<Result<>> complete(JobResult result) override { return queue_.finish(std::move(result)); }

 private:
  GitHubQueue& queue_;
};

LeasePtr GitHubQueue::lease(Assignment assignment, const SlotPermit& permit) {
  auto made = std::make_shared<JobLease>(*this, std::move(assignment), permit.reserve_next());
  lease_ = made;
  return made;
}

Task<Result<LeasePtr>> GitHubQueue::acquire(SlotPermit permit) {
  permit.watch([this](Demand demand) { set_demand(demand); });
  STOKER_CO_LET(taken, co_await take());
  if (!taken) co_return LeasePtr();
  co_return lease(std::move(*taken), permit);
}

Task<Result<std::vector<LeasePtr>>> GitHubQueue::resume(SlotPermit permit) {
  std::vector<LeasePtr> leases;
  const auto file = job_note(registration_.folder);
  STOKER_CO_TRY(platform::settle_draft(file));
  if (!platform::path_exists(file)) co_return leases;
  STOKER_CO_LET(sealed, platform::read_file(file, kLargestJobNote));
  const auto text = platform::unseal_secret(sealed);
  const auto note = text ? wire::read(*text) : text.error();
  if (note && wire::integer((*note)["format"]) > kJobStateFormat)
    co_return machine_error(concat("cannot use ", file.string()),
                            "A newer stoker wrote it. Use that version.");
  const auto message = note ? wire::read((*note)["message"].to_string()) : note.error();
  auto assignment = message ? begin((*note)["assignment"].to_string(), *message) : message.error();
  if (assignment) {
    // This bears only on a job that has not begun. GitHub may have failed it long ago.
    const auto acquired =
        parse_timestamp((*note)["acquired_at"].to_string()).value_or(WallClock::now());
    if (WallClock::now() - acquired > kLongestWaitToBegin)
      assignment->job.refusal =
          "The runner was restarted before this job began, and it is too late now.";
    leases.push_back(lease(std::move(*assignment), permit));
  } else {
    log::error(
        assignment.error().during(concat("Cannot resume the job in ", file.string())).one_line());
    STOKER_CO_TRY(platform::remove_tree(file));
  }
  co_return leases;
}

Result<Assignment> GitHubQueue::begin(const std::string& id, const Value& message) {
  STOKER_LET(address, address_in(message));
  Assignment assignment{id, job_in(message, address), registration_.name};
  is_spent_ = registration_.is_ephemeral;
  job_ = std::make_unique<LeasedJob>(
      protocol_, std::move(address), journal::JobFolder(jobs_directory_ / id),
      [this](const journal::CancelRequest& request) {
        if (const auto held = lease_.lock()) held->cancel(request);
      },
      [this] {
        if (const auto held = lease_.lock()) held->grant_clearance();
      });
  assignment.job.awaits_clearance = true;
  if (retries_.stop_requested()) job_->stop_retrying();
  return assignment;
}

Task<Result<std::optional<Assignment>>> GitHubQueue::take() {
  if (job_) job_->start();
  Result<std::optional<Assignment>> outcome = std::optional<Assignment>();
  while (!should_end() || (early_offer_.truthy() && !is_spent_)) {
    if (is_finishing_last_job()) {
      co_await rest(kLongestDuration);
      continue;
    }
    warn_of_version();
    auto taken = co_await take_one_message();
    if (taken && *taken) co_return std::move(*taken);
    if (taken) continue;
    const auto failure = taken.error();
    // GitHub removes an ephemeral runner the moment that its job is complete.
    if (is_spent_ && (is_finishing_ || !job_) && failure.kind != remote::Failure::Kind::passing)
      break;
    const bool goes_on = co_await recover_from(failure);
    if (goes_on) continue;
    if (!is_spent_) outcome = failure.error;
    break;
  }
  co_await session_.close();
  has_ended_ = true;
  if (is_spent_ && !job_) STOKER_CO_TRY(erase_registration(registration_.folder));
  co_return outcome;
}

Task<remote::Attempt<std::optional<Assignment>>> GitHubQueue::take_one_message() {
  const auto next_poll = after(kPollPause);
  remote::Attempt<Message> message = Message{"RunnerJobRequest", early_offer_};
  if (job_ || !std::exchange(early_offer_, {}).truthy()) message = co_await listen();
  STOKER_CO_TRY(message);
  STOKER_CO_LET(taken, co_await act_on(*message));
  // GitHub repeats some messages, a cancellation above all, in answer to every poll.
  if (!taken && !wait_->stop_requested())
    co_await rest(std::chrono::ceil<Duration>(next_poll - Clock::now()));
  co_return std::move(taken);
}

Session::Status GitHubQueue::status() const {
  return !job_ && demand_ == Demand::wanted ? Session::Status::online : Session::Status::busy;
}

// A wait that was cut short gives an empty message.
Task<remote::Attempt<Message>> GitHubQueue::listen() {
  const auto wait = wait_ = std::make_shared<StopToken>();
  if (!session_.is_open()) {
    const auto opened = co_await session_.open(*wait);
    if (!opened && wait->stop_requested()) co_return Message();
    STOKER_CO_TRY(opened);
    log::info(concat("Listening for jobs as ", registration_.name, " of ", registration_.url));
    outage_.end();
    if (should_end() || wait->stop_requested()) co_return Message();
  }
  polling_as_ = status();
  auto message = co_await session_.poll(*polling_as_, *wait);
  const bool was_left = !std::exchange(polling_as_, std::nullopt);
  if (was_left) wait->request_stop();
  co_await leaving_.join();
  if (!message && wait->stop_requested()) co_return Message();
  if (message && outage_.end()) log::info(concat(registration_.name, " has reached GitHub again"));
  if (message && message->type.empty()) outage_.reset_pauses();
  co_return message;
}

void GitHubQueue::set_demand(Demand demand) {
  if (std::exchange(demand_, demand) != demand) reconsider();
}

// A poll that says "online" is never just dropped, because an offer may be on its way.
void GitHubQueue::reconsider() {
  if (!wait_ || has_ended_) return;
  if (should_end() && polling_as_ == Session::Status::online) {
    polling_as_.reset();
    leaving_.spawn(leave_during(wait_));
  } else if (should_end() || is_finishing_last_job() ||
             (polling_as_ == Session::Status::busy && status() == Session::Status::online)) {
    wait_->request_stop();
  }
}

// With the session gone no further offer can be made, and the poll has a moment to bring one that
// was.
Task<> GitHubQueue::leave_during(std::shared_ptr<StopToken> poll) {
  co_await session_.close();
  co_await poll->sleep(kOfferInFlight);
  poll->request_stop();
}

Task<> GitHubQueue::rest(Duration duration) {
  const auto wait = wait_ = std::make_shared<StopToken>();
  if (should_end()) co_return;
  polling_as_ =
      job_ ? std::optional(Session::Status::busy) : std::nullopt;  // So that its end wakes us.
  co_await wait->sleep(duration);
  polling_as_.reset();
}

// False if the runner is to end.
Task<bool> GitHubQueue::recover_from(const remote::Failure& failure) {
  const auto verdict = outage_.fail(failure, Clock::now(), sign_in_.take_retry_after());
  if (!verdict.pause) co_return false;
  const auto line = concat(registration_.name, ": ", trouble());
  verdict.is_news ? log::warn(line) : log::debug(line);
  co_await rest(*verdict.pause);
  co_return true;
}

Task<Result<std::optional<Assignment>>> GitHubQueue::act_on(const Message& message) {
  const auto type = to_lower(message.type);
  if (type == "runnerjobrequest") co_return co_await accept(message.body);
  if (type == "jobcancellation") {
    const bool is_ours =
        job_ && equals_ignoring_case(message.body["jobId"].to_string(), job_->job_id());
    if (is_ours) job_->cancel_within(cancellation_timeout(message.body["timeout"].to_string()));
  } else if (type == "pipelineagentjobrequest") {
    co_await refuse_timeline_job(protocol_, message.body);
  } else if (type == "forcetokenrefresh") {
    sign_in_.forget_token();
  } else if (type == "runnerrefresh" || type == "agentrefresh") {
    const auto wanted =
        message.body["target_version"].to_string() + message.body["targetVersion"].to_string();
    if (!std::exchange(has_been_asked_to_update_, true))
      log::warn(concat("GitHub asks for an update to actions/runner", wanted.empty() ? "" : " ",
                       wanted, ", which stoker does not install. ", protocol_.version_advice()));
  } else if (!type.empty()) {
    log::info(concat("Ignoring a message of the type ", message.type));
  }
  co_return std::optional<Assignment>();
}

Task<> GitHubQueue::keep_for_later(const Value& offer) {
  const auto request_id = offer["runner_request_id"].to_string();
  if (request_id == early_offer_["runner_request_id"].to_string()) co_return;
  auto answered = offer.members();
  answered.set("should_acknowledge", false);
  early_offer_ = std::move(answered);
  job_->make_way();
  if (wire::is_true(offer["should_acknowledge"]))
    co_await session_.acknowledge(request_id, Session::Status::busy);
}

Task<Result<std::optional<Assignment>>> GitHubQueue::accept(const Value& offer) {
  const auto request_id = offer["runner_request_id"].to_string();
  if (is_spent_ || request_id.empty()) co_return std::optional<Assignment>();
  if (job_) {
    co_await keep_for_later(offer);
    co_return std::optional<Assignment>();
  }
  if (!session_.is_open()) {
    StopToken never;
    static_cast<void>(co_await session_.open(never));  // The job does not depend on it.
  }
  if (wire::is_true(offer["should_acknowledge"])) {
    const bool stands = co_await session_.acknowledge(request_id, Session::Status::online);
    // GitHub makes an ephemeral runner no second offer. For any other, acquiring has the last word.
    if (!stands && registration_.is_ephemeral) {
      log::info("GitHub has withdrawn a job that it offered");
      is_spent_ = true;
      co_return std::optional<Assignment>();
    }
  }

  const Object body{{"jobMessageId", request_id},
                    {"runnerOS", platform::system().os},
                    {"billingOwnerId", offer["billing_owner_id"]}};
  const auto call =
      offer["run_service_url"].truthy()
          ? protocol_.call("POST", http::below(offer["run_service_url"].to_string(), "acquirejob"),
                           {}, body)
          : protocol_.pipelines_call("GET", registration_.pipelines_url,
                                     concat("runnermessages/", http::percent_encode(request_id)),
                                     "6.0-preview.1", {});
  const auto reply = co_await sign_in_.send_with_retries(call, after(kAcquireRetryTime), retries_);
  if (!reply || !reply->ok())
    co_return server_error(wire::failure_of(reply).during("cannot acquire a job").message);

  auto message = wire::read(reply->body);
  if (message && is_timeline_job(*message)) {
    co_await refuse_timeline_job(protocol_, *message);
    co_return std::optional<Assignment>();
  }
  const auto id = concat("github-", timestamp_now().substr(0, 10), "-", random_hex(4));
  auto assignment = message ? begin(id, *message) : message.error();
  if (!assignment) {
    co_return server_error(
        assignment.error().during("cannot read a job well enough even to fail it").message);
  }
  is_noting_ = true;
  const auto noted =
      co_await disk_.run([&] { return note_job(registration_.folder, id, reply->body); });
  is_noting_ = false;
  if (!noted) log::warn(noted.error().during("This job will not survive a restart").one_line());
  outage_.reset_pauses();
  co_return std::optional(std::move(*assignment));
}

void GitHubQueue::stop_retrying() {
  retries_.request_stop();
  if (job_) job_->stop_retrying();
}

Task<Result<>> GitHubQueue::finish(JobResult result) {
  if (!job_) co_return success();
  is_finishing_ = true;
  reconsider();
  const bool is_settled = co_await job_->finish(std::move(result));
  is_finishing_ = false;
  job_.reset();
  is_spent_ = is_spent_ && is_settled;  // Or its files would go, and the next daemon needs them.
  auto removed = is_settled ? platform::remove_tree(job_note(registration_.folder)) : success();
  if (removed && is_spent_ && has_ended_) removed = erase_registration(registration_.folder);
  if (!removed) log::warn(removed.error().one_line());
  reconsider();
  co_return success();
}

}  // namespace stoker::queue::github
