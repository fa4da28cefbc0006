#include "agent/queue/remote/runner_life.hpp"

#include <utility>

namespace stoker::queue::remote {

bool RunnerLife::set_demand(Demand demand) {
  return std::exchange(demand_, demand) != demand;
}

void RunnerLife::begin_job() {
  ++jobs_;
  spend();
}

void RunnerLife::end_job(Settlement settlement) {
  --jobs_;
  if (use_ == Use::spent && settlement == Settlement::left) use_ = Use::spent_but_owing;
}

void RunnerLife::spend() {
  if (use_ == Use::one_job) use_ = Use::spent;
}

void RunnerLife::dismiss() {
  if (course_ == Course::serving) course_ = Course::dismissed;
}

bool RunnerLife::takes_jobs() const {
  return course_ == Course::serving && demand_ != Demand::closed && !is_spent();
}

bool RunnerLife::should_erase_registration() const {
  return has_ended() && jobs_ == 0 && use_ == Use::spent;
}

ServerState RunnerLife::state(bool is_connected, bool is_in_trouble) const {
  if (has_ended()) return ServerState::ended;
  if (is_in_trouble) return ServerState::unreachable;
  if (!is_connected) return ServerState::connecting;
  return jobs_ > 0 ? ServerState::busy : ServerState::online;
}

}  // namespace stoker::queue::remote
