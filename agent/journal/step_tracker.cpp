#include "agent/journal/step_tracker.hpp"

#include <algorithm>

namespace stoker::journal {
namespace {

// Version 0.1 stated no kinds. But it announced each step whose name a workflow could choose, so
// the names of the others can be trusted.
StepKind kind_of(const StepBegan& began, const std::string& announced_name) {
  if (began.kind != StepKind::unstated) return began.kind;
  if (began.step == 1 && began.name != "Recover job") return StepKind::set_up;
  if (announced_name == began.name) return StepKind::workflow;
  if (began.name == "Set up runner") return StepKind::job_started_hook;
  if (began.name == "Complete runner") return StepKind::job_completed_hook;
  return began.name == "Recover job" ? StepKind::recovery : StepKind::other;
}

}  // namespace

StepState& StepTracker::numbered(int number) {
  auto& step = steps_[number];
  step.number = number;
  return step;
}

StepState& StepTracker::reached(int number) {
  auto& step = numbered(number);
  if (!step.has_begun() && !step.conclusion) order_.push_back(number);
  return step;
}

void StepTracker::begin_stretch(int number, std::uint64_t offset) {
  offset = std::max(offset, stretches_.back().begin);  // The log may have been cut short.
  if (const auto& last = stretches_.back(); last.step != 0)
    numbered(last.step).log_size += offset - last.begin;
  stretches_.push_back({number, offset});
}

std::optional<StepChange> StepTracker::apply(Event event, std::uint64_t cursor) {
  if (auto* planned = std::get_if<StepPlanned>(&event.what)) {
    auto& step = numbered(planned->step);
    step.name = std::move(planned->name);
    step.is_background = planned->is_background;
    if (!planned->key.empty()) step.key = std::move(planned->key);
    return StepChange{step.number, StepChange::Kind::planned};
  }
  if (auto* began = std::get_if<StepBegan>(&event.what)) {
    auto& step = reached(began->step);
    step.kind = kind_of(*began, step.name);
    step.name = std::move(began->name);
    if (!step.has_begun()) step.first_stretch = stretches_.size();
    step.started_at = std::move(event.time);
    step.completed_at.clear();
    step.conclusion.reset();
    begin_stretch(step.number, event.log_offset);
    return StepChange{step.number, StepChange::Kind::began};
  }
  if (auto* ended = std::get_if<StepEnded>(&event.what)) {
    auto& step = reached(ended->step);
    step.name = std::move(ended->name);
    step.completed_at = std::move(event.time);
    step.conclusion = ended->conclusion;
    step.usage = ended->usage;
    if (stretches_.back().step == step.number) begin_stretch(0, event.log_offset);
    return StepChange{step.number, StepChange::Kind::ended};
  }
  if (const auto* resumed = std::get_if<StepResumed>(&event.what))
    begin_stretch(resumed->step, event.log_offset);
  if (auto* annotated = std::get_if<Annotated>(&event.what))
    numbered(annotated->step).annotations.push_back(std::move(annotated->annotation));
  if (const auto* summarized = std::get_if<Summarized>(&event.what))
    numbered(summarized->step).summaries.push_back(cursor);
  return std::nullopt;
}

std::vector<int> StepTracker::close(const std::string& time) {
  std::vector<int> changed;
  for (auto& [number, step] : steps_) {
    if (step.conclusion) continue;
    reached(number);
    step.conclusion = step.has_begun() ? Conclusion::failure : Conclusion::skipped;
    step.completed_at = time;
    if (!step.has_begun()) step.started_at = time;
    changed.push_back(number);
  }
  return changed;
}

std::uint64_t StepTracker::end_of_stretch(std::size_t index, std::uint64_t log_size) const {
  return index + 1 < stretches_.size() ? stretches_[index + 1].begin
                                       : std::max(log_size, stretches_[index].begin);
}

std::uint64_t StepTracker::log_size_of(const StepState& step, std::uint64_t log_size) const {
  const auto& last = stretches_.back();
  if (last.step != step.number) return step.log_size;
  return step.log_size + end_of_stretch(stretches_.size() - 1, log_size) - last.begin;
}

}  // namespace stoker::journal
