#include "agent/worker/output/step_log.hpp"

#include <algorithm>
#include <utility>

namespace stoker::worker {
namespace {

// GitHub's limits.
constexpr std::size_t kLongestMessage = 4096;
constexpr int kAnnotationsPerSeverity = 10;

constexpr std::size_t kLongestStepName = 1024;
constexpr std::size_t kMostAnnotationBytes = std::size_t{2} * 1024 * 1024;

}  // namespace

StepLog::StepLog(JobLog& job_log, int number, std::string_view name, journal::StepKind kind)
    : job_(job_log), number_(number) {
  rename(name);
  job_.writer.record(journal::StepBegan{number_, name_, kind});
}

void StepLog::rename(std::string_view name) {
  name_ = truncate_to_utf16_length(masked(name), kLongestStepName);
}

void StepLog::end(Conclusion conclusion) {
  for (auto& what : std::exchange(reports_, {})) job_.writer.record(std::move(what));
  may_be_retried_ = false;
  job_.writer.record(journal::StepEnded{number_, name_, conclusion, usage_});
}

StepLog::Checkpoint StepLog::begin_try() {
  may_be_retried_ = true;
  return {stops().size(), reports_.size(), annotations_kept_};
}

void StepLog::forget_try(const Checkpoint& before) {
  stops().resize(before.stops);
  reports_.resize(before.reports);
  annotations_kept_ = before.annotations_kept;
  last_error_.clear();
  job_.last_retries[number_] = job_.writer.log_size();
}

void StepLog::report(journal::Happening what) {
  if (may_be_retried_) {
    reports_.push_back(std::move(what));
  } else {
    job_.writer.record(std::move(what));
  }
}

void StepLog::write(std::string_view tag, std::string_view text) {
  job_.writer.speak_for(number_);
  job_.writer.log(tag, text);
  lines_ += std::ranges::count(text, '\n') + 1;
}

void StepLog::output(const journal::Line& line, std::size_t& hidden) {
  if (job_.output_withheld) return;
  job_.writer.speak_for(number_);
  job_.writer.log("", line, hidden);
  ++lines_;
}

void StepLog::debug(std::string_view text) {
  if (!job_.debug || job_.output_withheld) return;
  for (const auto line : split(text, '\n')) write("##[debug]", trim_end(line));
}

void StepLog::list(std::string_view title, const StringMap& entries) {
  if (entries.empty()) return;
  info(concat(title, ":"));
  for (const auto& [name, value] : entries)
    info(concat("  ", name, ": ", job_.output_withheld ? std::string_view("***") : value));
}

void StepLog::error(std::string_view message) {
  annotate({.severity = Severity::error, .message = std::string(message)});
}

void StepLog::explain_stop(std::string_view message) {
  error(message);
  stops().push_back({last_error_});
}

void StepLog::annotate_stop(std::string_view message) {
  info(message);
  stops().push_back({.message = masked(message), .is_in_log = false});
  report(journal::Annotated{number_, {.message = masked(message)}});
}

void StepLog::warning(std::string_view message) {
  annotate({.severity = Severity::warning, .message = std::string(message)});
}

void StepLog::annotate(Annotation annotation, std::string_view line) {
  // Masking comes first, or the cut could leave a part of a secret that no mask knows.
  const auto cleaned = [&](std::string_view text) {
    return std::string(truncate_to_utf16_length(masked(text), kLongestMessage));
  };
  annotation.message = cleaned(annotation.message);
  if (annotation.message.empty()) return;
  if (annotation.file.empty() && annotation.line == 0) {
    annotation.line = annotation.end_line = static_cast<int>(lines_ + 1);
  }
  write(concat("##[", name_of(annotation.severity), "]"), line.empty() ? annotation.message : line);
  if (trim(annotation.message).empty()) return;
  if (annotation.severity == Severity::error) last_error_ = annotation.message;

  auto& kept = annotations_kept_.at(static_cast<std::size_t>(annotation.severity));
  if (kept == kAnnotationsPerSeverity || job_.annotation_bytes > kMostAnnotationBytes) return;
  ++kept;
  annotation.title = cleaned(annotation.title);
  annotation.file = cleaned(annotation.file);
  job_.annotation_bytes +=
      annotation.message.size() + annotation.title.size() + annotation.file.size();
  report(journal::Annotated{number_, std::move(annotation)});
}

void StepLog::summarize(std::string_view markdown) {
  if (job_.output_withheld) return;
  auto text = masked(markdown);
  job_.summary_bytes += text.size();
  report(journal::Summarized{number_, std::move(text)});
}

std::string StepLog::explanation() const {
  const auto error = last_error_.substr(0, last_error_.find_first_of("\r\n"));
  return concat("The step \"", name_, "\" failed", error.empty() ? "." : ": ", error);
}

}  // namespace stoker::worker
