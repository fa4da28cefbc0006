#include "agent/journal/reader.hpp"

#include <algorithm>
#include <map>

#include "agent/journal/step_tracker.hpp"

namespace stoker::journal {
namespace {

constexpr std::size_t kSmallestBuffer = 4096;
constexpr std::size_t kUsualBuffer = std::size_t{256} * 1024;

// What is logged between two steps counts for the one before.
std::map<int, std::vector<LogRange>> log_ranges_of(const StepTracker& tracker) {
  std::map<int, std::vector<LogRange>> ranges;
  int speaker = 0;
  for (const auto& stretch : tracker.stretches()) {
    if (stretch.step == 0) continue;
    if (speaker != 0) ranges[speaker].back().end = stretch.begin;
    speaker = stretch.step;
    ranges[speaker].push_back({stretch.begin});
  }
  return ranges;
}

std::vector<StepRecord> records_of(const StepTracker& tracker,
                                   std::map<int, std::string> summaries) {
  auto ranges = log_ranges_of(tracker);
  std::vector<StepRecord> records;
  for (const auto number : tracker.order()) {
    const auto& step = tracker.steps().at(number);
    records.push_back({.number = number,
                       .name = step.name,
                       .conclusion = step.conclusion,
                       .started_at = step.started_at,
                       .completed_at = step.completed_at,
                       .summary = std::move(summaries[number]),
                       .usage = step.usage,
                       .log = std::move(ranges[number]),
                       .kind = step.kind});
  }
  return records;
}

}  // namespace

Result<> Reader::open() {
  STOKER_LET(opened, platform::File::open(path_, platform::File::Mode::read));
  file_ = std::move(opened);
  buffer_.resize(kSmallestBuffer);
  return success();
}

Result<std::string_view> Reader::next(std::uint64_t end) {
  if (!file_) {
    if (!platform::path_exists(path_)) return std::string_view();
    STOKER_TRY(open());
  }
  while (true) {
    STOKER_TRY(file_->seek(cursor_));
    const auto wanted = std::min<std::uint64_t>(buffer_.size(), end - std::min(end, cursor_));
    STOKER_LET(count, file_->read(std::span(buffer_).first(wanted)));
    const auto whole = std::string_view(buffer_.data(), count).rfind('\n') + 1;
    // The buffer grows to suit a busy log, and beyond that only to hold one line.
    if (count == buffer_.size() && (whole == 0 || count < kUsualBuffer)) {
      buffer_.resize(2 * count);
      if (whole == 0) continue;
    }
    cursor_ += whole;
    return std::string_view(buffer_.data(), whole);
  }
}

Result<std::optional<Event>> EventReader::next() {
  while (true) {
    if (lines_.empty()) {
      STOKER_LET(lines, reader_.next());
      if (lines.empty()) return std::optional<Event>();
      lines_ = lines;
    }
    const auto line = lines_.substr(0, lines_.find('\n'));
    lines_.remove_prefix(line.size() + 1);
    if (auto event = decode_event(line)) return event;
  }
}

Result<Transcript> read_transcript(const JobFolder& folder, Summaries summaries) {
  EventReader events(folder);
  return read_transcript(events, summaries);
}

Result<Transcript> read_transcript(EventReader& events, Summaries summaries) {
  Transcript transcript;
  StepTracker tracker;
  std::map<int, std::string> markdown;
  std::string latest;
  while (true) {
    STOKER_LET(event, events.next());
    if (!event) break;
    const auto* summarized = std::get_if<Summarized>(&event->what);
    if (summarized != nullptr && summaries == Summaries::kept)
      markdown[summarized->step] += summarized->markdown;
    if (const auto* annotated = std::get_if<Annotated>(&event->what))
      transcript.annotations.push_back(*annotated);
    if (const auto* last = std::get_if<JobEnded>(&event->what)) transcript.result = last->result;
    latest = event->time;
    tracker.apply(std::move(*event));
  }
  transcript.steps = records_of(tracker, std::move(markdown));
  // A full disk may have lost their ends.
  for (auto& step : transcript.steps) {
    if (!transcript.result || step.conclusion) continue;
    step.conclusion = Conclusion::failure;
    step.completed_at = latest;
  }
  return transcript;
}

}  // namespace stoker::journal
