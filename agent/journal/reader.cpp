#include "agent/journal/reader.hpp"

#include <algorithm>
#include <map>

namespace stoker::journal {
namespace {

constexpr std::size_t kSmallestBuffer = 4096;
constexpr std::size_t kUsualBuffer = std::size_t{256} * 1024;

StepRecord& step_numbered(Transcript& transcript, int number) {
  auto& steps = transcript.steps;
  const auto found = std::ranges::find(steps.rbegin(), steps.rend(), number, &StepRecord::number);
  return found != steps.rend() ? *found : steps.emplace_back(StepRecord{.number = number});
}

void add_to(Transcript& transcript, Event event) {
  if (auto* began = std::get_if<StepBegan>(&event.what)) {
    transcript.steps.push_back({.number = began->step,
                                .name = std::move(began->name),
                                .started_at = event.time,
                                .kind = began->kind});
  } else if (auto* ended = std::get_if<StepEnded>(&event.what)) {
    auto& step = step_numbered(transcript, ended->step);
    step.name = std::move(ended->name);
    step.conclusion = ended->conclusion;
    step.completed_at = event.time;
    step.usage = ended->usage;
  } else if (auto* annotated = std::get_if<Annotated>(&event.what)) {
    transcript.annotations.push_back(std::move(*annotated));
  } else if (auto* summarized = std::get_if<Summarized>(&event.what)) {
    step_numbered(transcript, summarized->step).summary += summarized->markdown;
  } else if (auto* last = std::get_if<JobEnded>(&event.what)) {
    transcript.result = std::move(last->result);
  }
}

// The step whose lines follow this event, if it says.
std::optional<int> speaker_after(const Event& event) {
  if (const auto* began = std::get_if<StepBegan>(&event.what)) return began->step;
  if (const auto* resumed = std::get_if<StepResumed>(&event.what)) return resumed->step;
  return std::nullopt;
}

// Version 0.1 stated no kinds. But it announced each step whose name a workflow could choose, so
// the names of the others can be trusted.
class KindInference {
 public:
  void complete(Event& event) {
    if (const auto* planned = std::get_if<StepPlanned>(&event.what))
      announced_[planned->step] = planned->name;
    auto* began = std::get_if<StepBegan>(&event.what);
    if (began != nullptr && began->kind == StepKind::unstated) began->kind = kind_of(*began);
  }

 private:
  StepKind kind_of(const StepBegan& began) {
    if (began.step == 1 && began.name != "Recover job") return StepKind::set_up;
    if (announced_[began.step] == began.name) return StepKind::workflow;
    if (began.name == "Set up runner") return StepKind::job_started_hook;
    if (began.name == "Complete runner") return StepKind::job_completed_hook;
    return began.name == "Recover job" ? StepKind::recovery : StepKind::other;
  }

  std::map<int, std::string> announced_;
};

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
  KindInference kinds;
  std::optional<int> speaker;
  while (true) {
    STOKER_LET(event, events.next());
    if (!event) return transcript;
    if (summaries == Summaries::left_out && std::holds_alternative<Summarized>(event->what))
      continue;
    kinds.complete(*event);
    const auto next_speaker = speaker_after(*event);
    const auto offset = event->log_offset;
    add_to(transcript, std::move(*event));
    if (!next_speaker) continue;
    if (speaker) step_numbered(transcript, *speaker).log.back().end = offset;
    step_numbered(transcript, *next_speaker).log.push_back({offset});
    speaker = next_speaker;
  }
}

}  // namespace stoker::journal
