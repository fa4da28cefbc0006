#include "agent/queue/gitea/task_log.hpp"

#include "agent/expression/json_text.hpp"
#include "common/text/unicode.hpp"
#include "common/time.hpp"

namespace stoker::queue::gitea {

StepStates at_end(StepStates steps, std::size_t count, std::int64_t rows) {
  for (std::size_t i = 0; i < count; ++i)
    steps.try_emplace(i, StepState{.conclusion = Conclusion::skipped});
  StepState* last_begun = nullptr;
  bool hides_rest = false;
  for (auto& [position, step] : steps) {
    if (!step.conclusion) step.conclusion = Conclusion::failure;
    if (step.conclusion != Conclusion::skipped) last_begun = &step;
    if (step.conclusion == Conclusion::success) hides_rest = position + 1 < count;
    if (step.conclusion == Conclusion::failure) hides_rest = false;
  }
  // Gitea shows "Complete job" empty if the last step to succeed is not the job's last, and none
  // failed after it. The post steps' lines would be nowhere on the page.
  if (hides_rest && last_begun != nullptr) last_begun->rows = rows - last_begun->first_row;
  return steps;
}

// Escaping also repairs the text, of which one wrong byte would have the whole request refused.
// The mark keeps the middle of a line from being read as the start of one, such as a group's.
std::string Row::json() const {
  return concat(R"({"time":")", time, R"(","content":")", continues ? "… " : "",
                expression::escape_for_json(content), "\"}");
}

Result<std::optional<Row>> TaskLog::next() {
  while (lines_.empty()) {
    if (section_ == sections_->size()) return std::optional<Row>();
    const auto& section = (*sections_)[section_];
    if (!std::exchange(has_entered_, true)) {
      time_ = section.time;
      heading_ = section.heading.empty() ? "" : section.heading + "\n";
      lines_ = heading_;
      continue;
    }
    if (section.journal) {
      STOKER_LET(has_moved, read_journal(*section.journal));
      if (has_moved) continue;
    }
    if (!section.is_complete) return std::optional<Row>();
    ++section_;
    has_entered_ = false;
    journal_.reset();
    speaker_.reset();
  }
  return std::optional(take_row());
}

// The further lines of one record have no time of their own.
Row TaskLog::take_row() {
  constexpr auto kStamp = TimestampFormatter::kLength;
  const auto stamp = lines_.substr(0, kStamp);
  if (!is_inside_line_ && lines_.substr(stamp.size()).starts_with(' ')) {
    const auto time = parse_timestamp(stamp);
    if (TimestampFormatter formatter; time && formatter.format(*time) == stamp) {
      time_ = stamp;
      lines_.remove_prefix(kStamp + 1);
    }
  }
  const auto end = lines_.substr(0, kLongestRow + 1).find('\n');
  const bool continues = std::exchange(is_inside_line_, end == std::string_view::npos);
  const auto content =
      lines_.substr(0, is_inside_line_ ? character_start(lines_, kLongestRow) : end);
  lines_.remove_prefix(content.size() + (is_inside_line_ ? 0 : 1));
  ++rows_;
  if (speaker_) ++steps_[*speaker_].rows;
  return {time_, content, continues};
}

// Goes through the log and the events in step, so that each row is counted for the right step.
Result<bool> TaskLog::read_journal(const journal::JobFolder& folder) {
  if (!journal_) journal_ = Journal{journal::Reader(folder.log()), journal::EventReader(folder)};
  auto& ahead = journal_->ahead;
  std::uint64_t measured = 0;
  if (!ahead) {
    measured = platform::size_of(folder.log());
    STOKER_LET(event, journal_->events.next());
    ahead = std::move(event);
  }
  STOKER_LET(lines, journal_->log.next(ahead ? ahead->log_offset : measured));
  lines_ = lines;
  if (!lines.empty()) return true;
  if (!ahead) return false;
  apply(std::move(*ahead));
  ahead.reset();
  return true;
}

// The server wants one range of rows for each step, and no gaps. It shows what comes before the
// first as "Set up job", and after the last as "Complete job".
void TaskLog::apply(journal::Event event) {
  using enum journal::StepChange::Kind;
  if (const auto* summary = std::get_if<journal::Summarized>(&event.what)) keep(*summary);
  const auto change = journal_->tracker.apply(std::move(event));
  if (!change) return;
  const auto& tracked = journal_->tracker.steps().at(change->step);
  const auto key = parse_integer(tracked.key);
  if (change->kind == began) speaker_.reset();
  if (!key) return;
  const auto position = journal_->positions[tracked.number] = static_cast<std::size_t>(*key);
  if (change->kind == began) {
    speaker_ = position;
    steps_[position] = {.started_at = tracked.started_at, .first_row = rows_};
  } else if (change->kind == ended) {
    steps_[position].stopped_at = tracked.completed_at;
    steps_[position].conclusion = tracked.conclusion;
  }
}

// The server knows no hooks and no pre or post stages. Theirs go with the first step until one has
// begun, and then with the last.
void TaskLog::keep(const journal::Summarized& summary) {
  const auto& positions = journal_->positions;
  if (positions.empty()) return;
  auto position = steps_.empty() ? 0 : steps_.rbegin()->first;
  if (const auto own = positions.find(summary.step); own != positions.end()) position = own->second;
  const auto text = concat(summaries_.contains(position) ? "\n\n" : "", summary.markdown);
  if (summary_bytes_ + text.size() > kMostSummaryBytes) {
    lacks_summaries_ = true;
    return;
  }
  summary_bytes_ += text.size();
  summaries_[position] += text;
}

}  // namespace stoker::queue::gitea
