#include "agent/diagnosis/log_scanner.hpp"

#include <algorithm>

#include "agent/diagnosis/exit_codes.hpp"
#include "agent/job/log_line.hpp"
#include "common/text/escape_sequences.hpp"
#include "common/text/unicode.hpp"

namespace stoker::diagnosis {
namespace {

constexpr std::string_view kError = "##[error]";
constexpr std::string_view kGroup = "##[group]";
constexpr std::size_t kLongestLine = 2000;
constexpr std::size_t kLongestHeading = 2000;  // In lines.
constexpr std::int64_t kFirstSignalCode = 129;

// `gh run view --log` puts them before the timestamp.
std::string_view without_job_and_step(std::string_view line) {
  const auto job = split_once(line, "\t");
  const auto step = job ? split_once(job->after, "\t") : std::nullopt;
  if (!step) return line;
  const auto rest = step->after.substr(step->after.starts_with("\xEF\xBB\xBF") ? 3 : 0);
  return without_timestamp(rest).size() < rest.size() ? rest : line;
}

bool is_heading(const Strings& group) {
  return group.size() == 1 || std::ranges::any_of(group, [](const std::string& line) {
           return line.starts_with("shell: ") || line == "with:" || line == "env:";
         });
}

std::string_view without_tag(std::string_view line) {
  return trim(line.starts_with(kError) ? line.substr(kError.size()) : line);
}

}  // namespace

std::string_view LogScanner::cleaned(std::string_view line) {
  return trim_end(truncate_to_utf16_length(without_escape_sequences(line, plain_), kLongestLine));
}

void LogScanner::know_stops(const std::vector<Stop>& stops) {
  auto& standing = stops_.emplace();
  for (const auto& stop : stops) {
    std::string_view message = stop.message;
    auto& lines = stop.is_excused ? excused_stops_ : standing;
    lines.emplace_back(cleaned(concat(kError, take_line(message))));
  }
}

void LogScanner::know_success(std::string_view lines) {
  while (!lines.empty() && !usual_.is_full())
    usual_.add(cleaned(without_timestamp(without_job_and_step(take_line(lines)))));
}

void LogScanner::feed(std::string_view lines) {
  while (!lines.empty()) read(cleaned(without_timestamp(without_job_and_step(take_line(lines)))));
}

void LogScanner::read(std::string_view line) {
  if (line.starts_with("##[group]Run ")) {
    release_group();
    held_group_.emplace_back(line);
  } else if (held_group_.empty()) {
    if (line == "Post job cleanup.") {
      end_step();
      step_ = "Post job cleanup";
    }
    look_at(line);
  } else if (line == "##[endgroup]" && is_heading(held_group_)) {
    end_step();
    step_ = held_group_.front().substr(kGroup.size());
    held_group_.clear();
  } else {
    held_group_.emplace_back(line);
    if (line == "##[endgroup]" || held_group_.size() == kLongestHeading) release_group();
  }
}

void LogScanner::look_at(std::string_view line) {
  // A digest only quotes, and the cause must be the line itself.
  is_in_digest_ = line == kDigestHeading || (is_in_digest_ && line.starts_with("  "));
  if (is_in_digest_) return;
  const bool may_be_stop = !stops_ || std::ranges::count(*stops_, line) > 0;
  if (!may_be_stop && std::ranges::count(excused_stops_, line) > 0) return;
  if (line.starts_with(kError)) {
    has_error_ = true;
    if (const auto code = split_once(line, " with exit code "))
      exit_code_ = parse_integer(code->after.substr(0, code->after.find('.'))).value_or(0);
    // A runner that stops a step has the last word in it.
    if (!stops_ && line.starts_with("##[error]Process completed with exit code ") &&
        exit_code_ < kFirstSignalCode)
      findings_.disbelieve_timeouts();
  }
  if (line.starts_with("+ ")) return;  // That is a shell quoting its script.
  findings_.look_at(line, may_be_stop, usual_);
}

void LogScanner::release_group() {
  for (const auto& line : std::exchange(held_group_, {})) look_at(line);
}

void LogScanner::end_step() {
  if (auto verdict = findings_.verdict(has_error_)) {
    verdict->digest.step = step_;
    // A later step that was cancelled or lacks a file suffers from the first failure.
    const auto merit = [&](bool has_error, Weight weight) {
      return std::pair(
          has_error,
          std::min(weight, has_error && span_ == Span::job ? Weight::summary : Weight::stopped));
    };
    if (!best_ ||
        merit(has_error_, verdict->weight) > merit(best_->has_error, best_->verdict.weight))
      best_ = Candidate{has_error_, exit_code_, std::move(*verdict)};
  }
  findings_.clear();
  has_error_ = false;
  exit_code_ = 0;
}

std::optional<Diagnosis> LogScanner::finish(bool memory_ran_out) {
  release_group();
  end_step();
  if (!best_) return std::nullopt;
  auto digest = std::move(best_->verdict.digest);
  if (digest.explanation.empty())
    digest.explanation = explain_exit_code(best_->exit_code, memory_ran_out);
  if (const auto& test = best_->verdict.running_test; !test.empty())
    digest.explanation = trim(concat("The test ", test, " was running. ", digest.explanation));
  return digest;
}

Strings describe(const Diagnosis& digest) {
  Strings lines;
  // Without their tags, or tools that count a log's errors would count these too.
  const auto quote = [&](std::string_view indent, const Strings& quoted) {
    for (const auto& line : quoted)
      lines.push_back(concat(indent, replace_all(without_tag(line), "##[", "#[")));
  };
  if (!digest.step.empty()) lines.push_back(concat("In the step \"", digest.step, "\":"));
  quote("  ", digest.failure_lines);
  if (!digest.explanation.empty()) lines.push_back(digest.explanation);
  if (!digest.failure_context.empty()) lines.emplace_back("Related lines:");
  quote("  ", digest.failure_context);
  return lines;
}

}  // namespace stoker::diagnosis
