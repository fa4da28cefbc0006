#include "agent/queue/github/job_progress.hpp"

#include "common/crypto/crypto.hpp"
#include "common/time.hpp"

namespace stoker::queue::github {
namespace {

std::string uuid_from(std::string_view seed) {
  const auto hex = sha256_hex(seed);
  return concat(hex.substr(0, 8), "-", hex.substr(8, 4), "-4", hex.substr(12, 3), "-a",
                hex.substr(15, 3), "-", hex.substr(18, 12));
}

}  // namespace

StepProgress& JobProgress::step(int number) {
  auto& found = steps_[number];
  found.number = number;
  if (found.id.empty()) found.id = uuid_from(concat(job_id_, "/", number));
  return found;
}

void JobProgress::begin_stretch(int number, std::uint64_t offset) {
  if (const auto& last = stretches_.back(); last.step != 0)
    step(last.step).log_size += offset - last.begin;
  stretches_.push_back({number, offset});
}

std::uint64_t JobProgress::end_of_stretch(std::size_t index) const {
  return index + 1 < stretches_.size() ? stretches_[index + 1].begin
                                       : std::max(log_size_, stretches_[index].begin);
}

std::uint64_t JobProgress::log_size_of(const StepProgress& step) const {
  const auto& last = stretches_.back();
  const bool is_speaking = last.step == step.number;
  return step.log_size + (is_speaking ? end_of_stretch(stretches_.size() - 1) - last.begin : 0);
}

Result<std::string> JobProgress::summary_of(const StepProgress& step, std::size_t most) const {
  std::string summary;
  for (const auto cursor : step.summaries) {
    if (summary.size() > most) break;
    STOKER_LET(event, journal::EventReader(folder_, cursor).next());
    if (const auto* summarized = event ? std::get_if<journal::Summarized>(&event->what) : nullptr)
      summary += summarized->markdown;
  }
  return summary;
}

std::optional<int> JobProgress::apply(journal::Event event, std::uint64_t cursor) {
  if (auto* planned = std::get_if<journal::StepPlanned>(&event.what)) {
    auto& one = step(planned->step);
    one.name = std::move(planned->name);
    one.is_background = planned->is_background;
    if (!planned->key.empty()) one.id = std::move(planned->key);
    return one.number;
  }
  if (auto* began = std::get_if<journal::StepBegan>(&event.what)) {
    auto& one = step(began->step);
    one.name = std::move(began->name);
    if (!one.has_begun()) one.first_stretch = stretches_.size();
    one.started_at = event.time;
    begin_stretch(one.number, event.log_offset);
    return one.number;
  }
  if (auto* ended = std::get_if<journal::StepEnded>(&event.what)) {
    auto& one = step(ended->step);
    one.name = std::move(ended->name);
    one.conclusion = ended->conclusion;
    one.completed_at = event.time;
    if (stretches_.back().step == one.number) begin_stretch(0, event.log_offset);
    return one.number;
  }
  if (const auto* resumed = std::get_if<journal::StepResumed>(&event.what))
    begin_stretch(resumed->step, event.log_offset);
  if (auto* annotated = std::get_if<journal::Annotated>(&event.what))
    step(annotated->step).annotations.push_back(std::move(annotated->annotation));
  if (const auto* summarized = std::get_if<journal::Summarized>(&event.what))
    step(summarized->step).summaries.push_back(cursor);
  return std::nullopt;
}

// The log is measured first. A step's bounds are written before any byte that follows them.
Result<std::vector<int>> JobProgress::catch_up() {
  const auto size = platform::size_of(log_);
  std::vector<int> changed;
  while (true) {
    const auto cursor = events_.cursor();
    STOKER_LET(event, events_.next());
    if (!event) break;
    ++events_read_;
    if (const auto number = apply(std::move(*event), cursor)) changed.push_back(*number);
  }
  log_size_ = size;
  return changed;
}

std::vector<int> JobProgress::close() {
  closed_ = true;
  std::vector<int> changed;
  for (auto& [number, one] : steps_) {
    if (one.conclusion) continue;

    one.conclusion = one.has_begun() ? Conclusion::failure : Conclusion::skipped;
    one.completed_at = timestamp_now();
    if (!one.has_begun()) one.started_at = one.completed_at;
    changed.push_back(number);
  }
  return changed;
}

}  // namespace stoker::queue::github
