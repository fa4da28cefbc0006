#include "agent/queue/gitea/gitea_queue.hpp"

#include <algorithm>

#include "agent/queue/gitea/held_task.hpp"
#include "common/crypto/crypto.hpp"
#include "common/log.hpp"

namespace stoker::queue::gitea {
namespace {

using namespace std::chrono_literals;

// The server looks for work only if it has changed a counter since we last asked, and does not
// change it for everything. So now and then we claim to know nothing.
constexpr Duration kFullLookInterval = 10s;
// It shows a runner as offline after a minute's silence.
constexpr Duration kLongestSilence = 30s;

Duration jittered(Duration longest) {
  return http::Backoff(longest, longest).next();
}

class TaskLease final : public Lease {
 public:
  TaskLease(std::shared_ptr<HeldTask> task, Assignment job, Reservation place)
      : Lease(std::move(job), std::move(place)), task_(std::move(task)) {}

  void journal_grew() override { task_->journal_grew(); }
  Task<Result<>> complete(JobResult result) override {
    co_await task_->finish(std::move(result));
    co_return success();
  }

 private:
  std::shared_ptr<HeldTask> task_;
};

LeasePtr lease_of(const std::shared_ptr<HeldTask>& task, Assignment job, const SlotPermit& permit) {
  auto lease = std::make_shared<TaskLease>(task, std::move(job), permit.reserve_next());
  task->set_lease(lease);
  return lease;
}

}  // namespace

Duration poll_interval(Duration quiet) {
  return std::clamp<Duration>(quiet / 20, 100ms, 2s);
}

struct GiteaQueue::Held {
  HeldTask::Surroundings shared;
  std::vector<std::shared_ptr<HeldTask>> tasks;
};

GiteaQueue::GiteaQueue(http::Client& client, Registration registration, Path jobs_directory)
    : registration_(std::move(registration)),
      service_(client, registration_),
      held_(new Held{{service_, std::move(jobs_directory)}}),
      running_(client.loop()),
      request_key_(random_uuid()) {}

GiteaQueue::~GiteaQueue() = default;

int GiteaQueue::slots() const {
  return registration_.is_ephemeral ? 1 : registration_.slots;
}

std::string_view GiteaQueue::state() const {
  if (has_ended_) return "ended";
  if (!trouble_.empty()) return "unreachable";
  if (!held_->tasks.empty()) return "busy";
  return is_declared_ ? "online" : "connecting";
}

Task<Result<std::vector<LeasePtr>>> GiteaQueue::resume(SlotPermit permit) {
  STOKER_CO_LET(states, load_task_states(registration_.folder));
  std::vector<LeasePtr> leases;
  for (auto& saved : states) {
    held_->tasks.push_back(std::make_shared<HeldTask>(held_->shared, std::move(saved)));
    if (auto begun = held_->tasks.back()->resume())
      leases.push_back(lease_of(held_->tasks.back(), std::move(*begun), permit));
    is_spent_ = registration_.is_ephemeral;
  }
  co_return leases;
}

// Not in resume(), after which the daemon may still refuse to start.
void GiteaQueue::start() {
  if (std::exchange(has_started_, true)) return;
  for (const auto& task : held_->tasks) running_.spawn(task->run());
  note_activity();
  is_polling_ = true;
  running_.spawn(poll());
}

Task<Result<LeasePtr>> GiteaQueue::acquire(SlotPermit permit) {
  permit.watch([this](Demand demand) { set_demand(demand); });
  start();
  for (sweep(); is_polling_ || !held_->tasks.empty(); sweep()) {
    for (const auto& task : held_->tasks) {
      if (auto offer = task->take_offer()) co_return lease_of(task, std::move(*offer), permit);
    }
    co_await held_->shared.changed.wait();
  }
  co_await running_.join();
  has_ended_ = true;
  if (is_spent_ && !has_left_task_ && !was_replaced())
    STOKER_CO_TRY(erase_registration(registration_.folder));
  if (fatal_) co_return *fatal_;
  co_return LeasePtr();
}

// The end of one job is when the next is most likely to be due.
void GiteaQueue::sweep() {
  const auto ended = std::erase_if(held_->tasks, [&](const auto& task) {
    has_left_task_ = has_left_task_ || (task->has_ended() && !task->is_settled());
    return task->has_ended();
  });
  if (ended > 0) note_activity();
}

void GiteaQueue::note_activity() {
  last_activity_ = next_full_look_ = Clock::now();
  if (trouble_.empty()) next_poll_ = last_activity_;
  held_->shared.changed.notify();
}

// A task that is taken after that could not be reported by a later daemon.
bool GiteaQueue::was_replaced() const {
  if (!platform::path_exists(registration_.folder / kRunnerFile)) return true;
  const auto stored = load_registration(registration_.folder);
  return stored && stored->uuid != registration_.uuid;
}

bool GiteaQueue::takes_tasks() const {
  return demand_ != Demand::closed && !is_spent_ && !fatal_;
}

bool GiteaQueue::has_room() const {
  return demand_ == Demand::wanted &&
         std::ranges::none_of(held_->tasks, [](const auto& task) { return task->wants_slot(); });
}

Task<> GiteaQueue::poll() {
  http::Backoff backoff(250ms, 30s);
  for (auto silence_ends = kNever; takes_tasks();) {
    const bool asks_for_task = is_declared_ && has_room();
    const auto due = asks_for_task || !is_declared_ ? next_poll_ : silence_ends;
    if (Clock::now() < due) {
      co_await held_->shared.changed.wait(due);
      continue;
    }
    if (was_replaced()) {
      trouble_ = "Its registration has been removed or replaced. Run \"stoker reload\".";
      co_await closed_.sleep(kFullLookInterval);
      continue;
    }
    const auto quiet = std::chrono::floor<Duration>(Clock::now() - last_activity_);
    next_poll_ = after(jittered(poll_interval(quiet)));
    auto asking = asks_for_task ? fetch() : declare();
    const auto answer = co_await std::move(asking);
    silence_ends = after(kLongestSilence);
    note_trouble(answer);
    if (answer.error) next_poll_ = after(backoff.next(answer.retry_after));
    if (!answer.error) backoff.reset();
  }
  is_polling_ = false;
  held_->shared.changed.notify();
}

Task<Answer> GiteaQueue::declare() {
  auto call = service_.declaration();
  call.stop = &closed_;
  auto answer = co_await service_.send(call);
  if (!answer.error) takes_summaries_ = answer.takes_summaries;
  if (!answer.error && !std::exchange(is_declared_, true))
    log::info(concat("Listening for jobs as ", registration_.name, " of ", registration_.url));
  co_return answer;
}

// A drain does not cut this call short: a task whose reply is lost is never handed out again.
Task<Answer> GiteaQueue::fetch() {
  if (Clock::now() >= next_full_look_ || tasks_version_.empty()) {
    tasks_version_ = "0";
    next_full_look_ = after(kFullLookInterval);
  }
  auto call = service_.call("FetchTask", wire::write(Object{{"tasksVersion", tasks_version_}}));
  call.stop = &retries_;
  call.headers.set("x-runner-request-key", request_key_);  // With it, Forgejo repeats a lost reply.
  auto answer = co_await service_.send(call);
  tasks_version_ = answer.body["tasksVersion"].to_string();
  if (answer.error) co_return answer;
  request_key_ = random_uuid();
  const auto& sent = answer.body["task"];
  if (wire::integer(sent["id"]) == 0) co_return answer;

  TaskState saved{concat("gitea-", wire::integer(sent["id"]), "-", random_hex(4)), sent,
                  takes_summaries_};
  const auto task = std::make_shared<HeldTask>(held_->shared, std::move(saved));
  if (retries_.stop_requested()) task->stop_retrying();
  if (demand_ == Demand::closed) task->drain();
  held_->tasks.push_back(task);
  running_.spawn(task->run());
  is_spent_ = registration_.is_ephemeral;
  note_activity();
  co_return answer;
}

// An outage is logged once, not at every try.
void GiteaQueue::note_trouble(const Answer& answer) {
  if (closed_.stop_requested()) return;
  const auto before = std::exchange(trouble_, answer.error ? answer.error->one_line() : "");
  if (answer.refusal == Refusal::unknown_runner) {
    fatal_ = answer.error;
  } else if (answer.error && trouble_ != before) {
    log::warn(concat(registration_.name, ": ", trouble_));
  } else if (!answer.error && !before.empty()) {
    log::info(concat(registration_.name, " has reached ", registration_.url, " again"));
  }
}

void GiteaQueue::set_demand(Demand demand) {
  if (std::exchange(demand_, demand) == demand) return;
  held_->shared.changed.notify();
  if (demand != Demand::closed) return;
  closed_.request_stop();
  for (const auto& task : held_->tasks) task->drain();
}

bool GiteaQueue::is_receiving() const {
  return is_polling_ ||
         std::ranges::any_of(held_->tasks, [](const auto& task) { return task->wants_slot(); });
}

void GiteaQueue::stop_retrying() {
  retries_.request_stop();
  for (const auto& task : held_->tasks) task->stop_retrying();
}

}  // namespace stoker::queue::gitea
