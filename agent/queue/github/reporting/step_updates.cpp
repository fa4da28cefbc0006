#include "agent/queue/github/reporting/step_updates.hpp"

#include <array>

#include "common/log.hpp"

namespace stoker::queue::github {
namespace {

using namespace std::chrono_literals;

constexpr Duration kUpdateInterval = 250ms;

Value state_of(const journal::StepState& step, const std::string& id) {
  constexpr double kInProgress = 3;
  constexpr double kPending = 5;
  constexpr double kCompleted = 6;
  constexpr std::array<double, 4> kConclusions{2, 3, 4, 7};  // In the order of Conclusion.
  const double unfinished = step.has_begun() ? kInProgress : kPending;
  return Object{{"external_id", id},
                {"number", static_cast<double>(step.number)},
                {"name", step.name},
                {"is_background", step.is_background ? Value(true) : Value()},
                {"status", step.conclusion ? kCompleted : unfinished},
                {"conclusion",
                 step.conclusion ? kConclusions.at(static_cast<std::size_t>(*step.conclusion)) : 0},
                {"started_at", to_milliseconds(step.started_at)},
                {"completed_at", to_milliseconds(step.completed_at)}};
}

}  // namespace

void StepUpdates::on_progress(const std::vector<int>& changed) {
  unsent_.insert(changed.begin(), changed.end());
  if (changed.empty() && !progress_.is_closed()) return;
  begun_.request_stop();
  changed_.notify();
}

Task<> StepUpdates::wait_for_answer(Duration limit) {
  co_await begun_.wait();
  co_await answered_.wait(after(limit));
}

Task<> StepUpdates::run() {
  // An earlier daemon has sent no more updates than there were events.
  auto order = progress_.events_read();
  Deadline next = Clock::now();
  while (results_.is_wanted() && !(progress_.is_closed() && unsent_.empty())) {
    if (unsent_.empty() || (!progress_.is_closed() && Clock::now() < next)) {
      const auto until = unsent_.empty() ? kNever : next;
      co_await changed_.wait(until);
      continue;
    }
    Array steps;
    for (const int number : std::exchange(unsent_, {}))
      steps.push_back(state_of(progress_.steps().at(number), progress_.id_of(number)));
    Object fields{{"change_order", static_cast<double>(++order)}, {"steps", std::move(steps)}};
    next = after(kUpdateInterval);
    const auto sent = co_await results_.confirm(
        "github.actions.results.api.v1.WorkflowStepUpdateService/WorkflowStepsUpdate",
        std::move(fields));
    if (!sent && results_.is_wanted())
      log::warn(sent.error().during("Cannot update the steps of " + progress_.name()).one_line());
    answered_.request_stop();
  }
  answered_.request_stop();
}

}  // namespace stoker::queue::github
