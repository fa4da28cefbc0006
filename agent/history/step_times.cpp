#include "agent/history/step_times.hpp"

#include <algorithm>

#include "agent/journal/reader.hpp"
#include "common/text/text.hpp"
#include "common/text/unicode.hpp"
#include "common/time.hpp"

namespace stoker::history {
namespace {

constexpr std::size_t kMostTimedSteps = 50;
constexpr std::size_t kLongestTimedName = 200;

}  // namespace

std::optional<std::int64_t> milliseconds_between(std::string_view begin, std::string_view end) {
  const auto first = parse_timestamp(begin);
  const auto last = parse_timestamp(end);
  if (!first || !last) return std::nullopt;
  return std::max(std::chrono::round<Duration>(*last - *first), Duration()).count();
}

std::vector<StepTime> step_times_in(const Path& job_folder) {
  const auto transcript = journal::read_transcript(journal::JobFolder(job_folder));
  if (!transcript) return {};
  std::vector<StepTime> steps;
  for (const auto& step : transcript->steps) {
    const auto taken = milliseconds_between(step.started_at, step.completed_at);
    if (step.conclusion != Conclusion::success || !taken) continue;
    steps.push_back({std::string(truncate_to_utf16_length(step.name, kLongestTimedName)), *taken});
  }
  if (steps.size() > kMostTimedSteps) {
    std::ranges::sort(steps, std::greater(), &StepTime::taken_ms);
    steps.resize(kMostTimedSteps);
  }
  return steps;
}

std::string encode_step_times(const std::vector<StepTime>& steps) {
  std::string text;
  for (const auto& step : steps)
    text += concat(step.taken_ms, " ", replace_all(step.name, "\n", " "), "\n");
  return text;
}

std::vector<StepTime> decode_step_times(std::string_view text) {
  std::vector<StepTime> steps;
  for (const auto line : split(text, '\n')) {
    if (const auto halves = split_once(line, " "))
      steps.push_back({std::string(halves->after), parse_integer(halves->before).value_or(0)});
  }
  return steps;
}

}  // namespace stoker::history
