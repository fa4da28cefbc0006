#include "agent/worker/output/step_output.hpp"

#include <algorithm>

#include "agent/journal/step_markers.hpp"
#include "agent/worker/output/annotations.hpp"
#include "common/text/escape_sequences.hpp"

namespace stoker::worker {
namespace {

// A pattern's work can grow with the square of a line's length without reaching its own limit.
constexpr std::size_t kLongestMatchedLine = std::size_t{16} * 1024;

constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

}  // namespace

void StepOutput::feed(platform::Stream stream, std::string_view bytes) {
  auto& state = streams_.at(static_cast<std::size_t>(stream));
  log_.job().writer.at_once(
      [&] { state.splitter.feed(bytes, [&](const journal::Line& line) { take(state, line); }); });
}

void StepOutput::finish() {
  for (auto& state : streams_)
    state.splitter.finish([&](const journal::Line& line) { take(state, line); });
}

void StepOutput::take(StreamState& stream, journal::Line line) {
  if (log_.job().output_withheld || stop_.cause() == StopCause::misconduct) return;
  if (!std::exchange(stream.begun, true) && line.text.starts_with(kByteOrderMark)) {
    line.text.remove_prefix(kByteOrderMark.size());
  }
  if (!line.is_continuation) stream.dropping_line = commands_.handle(line.text, !line.is_whole());
  if (stream.dropping_line) return;
  line.text = journal::without_step_markers(line.text, defused_);
  if (!line.is_whole() || !match(stream, line.text)) log_.output(line, stream.hidden);
}

bool StepOutput::match(StreamState& stream, std::string_view line) {
  const auto& matchers = commands_.matchers();
  if (matchers.empty()) return false;
  if (stream.matchers.size() > matchers.size()) {
    std::erase_if(stream.matchers,
                  [&](auto& entry) { return std::ranges::count(matchers, entry.first) == 0; });
  }
  line = without_escape_sequences(line, plain_);
  for (const auto& matcher : matchers) {
    auto& state = stream.matchers[matcher];
    if (state.given_up) continue;
    const auto problem = matcher->match(line.substr(0, kLongestMatchedLine), state.progress);
    if (!problem) {
      state.given_up = true;
      log_.warning(concat("Removing issue matcher '", matcher->owner(),
                          "'. Error: ", problem.error().message));
    } else if (const auto& found = *problem) {
      for (auto& [other, other_state] : stream.matchers) {
        if (other != matcher) other_state.progress.clear();
      }
      if (report(*found, line)) return true;
    }
  }
  return false;
}

bool StepOutput::report(const ProblemMatcher::Problem& problem, std::string_view line) {
  using enum ProblemMatcher::Field;
  const auto severity =
      problem[kSeverity].empty() ? Severity::error : severity_named(problem[kSeverity]);
  if (!severity || trim(problem[kMessage]).empty()) return false;

  Annotation annotation{.severity = *severity, .message = problem[kMessage]};
  // A pattern's group may begin or end inside a secret, and no mask knows that part.
  if (const auto masked = log_.masked(line);
      contains(line, annotation.message) && !contains(masked, log_.masked(annotation.message)))
    annotation.message = masked;
  annotation.line = annotation.end_line = parse_ordinal(problem[kLine]);
  annotation.column = annotation.end_column = parse_ordinal(problem[kColumn]);
  if (!problem[kFile].empty()) {
    const auto path_in = [&](auto field) {
      return Path(source_.paths.outside(to_valid_utf8(problem[field])));
    };
    const auto folder = source_.workspace / path_in(kFromPath).parent_path();
    annotation.file = path_in_checkout(folder / path_in(kFile), source_.repository);
  }
  log_.annotate(std::move(annotation), line);
  return true;
}

}  // namespace stoker::worker
