#include "agent/queue/gitea/gitea_queue.hpp"

#include <algorithm>

#include "agent/queue/gitea/held_task.hpp"
#include "common/crypto/crypto.hpp"

namespace stoker::queue::gitea {

GiteaQueue::GiteaQueue(http::Client& client, Registration registration, Path jobs_directory)
    : RemoteQueue(
          {registration.folder, registration.name, registration.url, registration.is_ephemeral}),
      registration_(std::move(registration)),
      service_(client, registration_),
      shared_(new TaskSurroundings{service_, std::move(jobs_directory), retries()}),
      running_(client.loop()),
      request_key_(random_uuid()) {}

GiteaQueue::~GiteaQueue() = default;

int GiteaQueue::slots() const {
  return registration_.is_ephemeral ? 1 : registration_.slots;
}

bool GiteaQueue::has_task_that_wants_slot() const {
  return std::ranges::any_of(tasks_, wants_slot, &HeldTask::stage);
}

bool GiteaQueue::is_receiving() const {
  return polling_ == Polling::under_way || has_task_that_wants_slot();
}

// A task that is taken after that could not be reported by a later daemon.
bool GiteaQueue::was_replaced() const {
  if (!platform::path_exists(registration_.folder / kRunnerFile)) return true;
  const auto stored = load_registration(registration_.folder);
  return stored && stored->uuid != registration_.uuid;
}

Task<Result<std::vector<LeasePtr>>> GiteaQueue::resume(SlotPermit permit) {
  STOKER_CO_LET(states, load_task_states(registration_.folder));
  std::vector<LeasePtr> leases;
  for (auto& saved : states) {
    auto& task = hold(std::move(saved), remote::Claim::Standing::unconfirmed);
    if (auto begun = task.resume(permit)) leases.push_back(std::move(begun));
  }
  announce_tasks(permit);
  co_return leases;
}

Task<Result<LeasePtr>> GiteaQueue::acquire(SlotPermit permit) {
  permit.watch([this](Demand demand) { set_demand(demand); });
  if (polling_ == Polling::not_yet) start();
  for (sweep(); polling_ != Polling::over || !tasks_.empty(); sweep()) {
    announce_tasks(permit);
    for (const auto& task : tasks_) {
      if (auto lease = task->take_offer(permit)) co_return lease;
    }
    co_await shared_->changed.wait();
  }
  announce_tasks(permit);
  co_await running_.join();
  co_return end();
}

void GiteaQueue::set_demand(Demand demand) {
  if (!life().set_demand(demand)) return;
  if (demand == Demand::closed) shared_->draining.request_stop();
  shared_->changed.notify();
}

// Not in resume(), after which the daemon may still refuse to start.
void GiteaQueue::start() {
  for (const auto& task : tasks_) running_.spawn(task->run());
  schedule_.on_activity(Clock::now());
  polling_ = Polling::under_way;
  running_.spawn(poll());
}

HeldTask& GiteaQueue::hold(TaskState saved, remote::Claim::Standing standing) {
  life().begin_job();
  shared_->changed.notify();
  return *tasks_.emplace_back(std::make_shared<HeldTask>(*shared_, std::move(saved), standing));
}

void GiteaQueue::sweep() {
  std::erase_if(tasks_, [this](const auto& task) {
    if (task->stage() != TaskStage::ended) return false;
    end_job(task->settlement());
    schedule_.on_activity(Clock::now());
    shared_->changed.notify();
    return true;
  });
}

// A task may take long to give its first lease.
void GiteaQueue::announce_tasks(const SlotPermit& permit) {
  if (tasks_.empty()) {
    announcement_.reset();
  } else if (!announcement_) {
    announcement_ = permit.announce();
  }
}

Task<> GiteaQueue::poll() {
  while (life().takes_jobs()) {
    const auto next =
        schedule_.next(life().demand() == Demand::wanted && !has_task_that_wants_slot());
    if (Clock::now() < next.due) {
      co_await shared_->changed.wait(next.due);
    } else if (was_replaced()) {
      on_failure(
          server_error("Its registration has been removed or replaced", "Run \"stoker reload\"."));
      co_await shared_->draining.sleep(std::chrono::seconds(10));
    } else {
      schedule_.on_call(Clock::now());
      auto asking = next.call == PollSchedule::Call::fetch ? fetch() : declare();
      const auto answer = co_await std::move(asking);
      if (!shared_->draining.stop_requested()) heed(answer);
    }
  }
  polling_ = Polling::over;
  shared_->changed.notify();
}

void GiteaQueue::heed(const Answer& answer) {
  if (answer.error) {
    using enum remote::Failure::Kind;
    const auto kind = answer.refusal == Refusal::unknown_runner ? dismissal : passing;
    if (const auto pause = on_failure({*answer.error, kind}, answer.retry_after))
      schedule_.on_failure(Clock::now(), *pause);
    return;
  }
  is_connected() ? on_answer() : on_connected();
  reset_pauses();
  schedule_.on_answer(Clock::now());
}

Task<Answer> GiteaQueue::declare() {
  auto call = service_.declaration();
  call.stop = &shared_->draining;
  auto answer = co_await service_.send(call);
  if (!answer.error) takes_summaries_ = answer.takes_summaries;
  co_return answer;
}

// A drain does not cut this call short: a task whose reply is lost is never handed out again.
Task<Answer> GiteaQueue::fetch() {
  const Object body{{"tasksVersion", schedule_.tasks_version(Clock::now())}};
  auto call = service_.call("FetchTask", wire::write(body));
  call.stop = &retries();
  call.headers.set("x-runner-request-key", request_key_);  // With it, Forgejo repeats a lost reply.
  auto answer = co_await service_.send(call);
  schedule_.set_tasks_version(answer.body["tasksVersion"].to_string());
  if (answer.error) co_return answer;
  request_key_ = random_uuid();
  const auto& sent = answer.body["task"];
  if (wire::integer(sent["id"]) == 0) co_return answer;

  TaskState saved{concat("gitea-", wire::integer(sent["id"]), "-", random_hex(4)), sent,
                  takes_summaries_};
  running_.spawn(hold(std::move(saved), remote::Claim::Standing::confirmed).run());
  schedule_.on_activity(Clock::now());
  co_return answer;
}

}  // namespace stoker::queue::gitea
