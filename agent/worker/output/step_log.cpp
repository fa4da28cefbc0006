#include "agent/worker/output/step_log.hpp"

#include <algorithm>

namespace stoker::worker {
namespace {

// GitHub's limits.
constexpr std::size_t kLongestMessage = 4096;
constexpr int kAnnotationsPerSeverity = 10;

}  // namespace

StepLog::StepLog(journal::Writer& journal, int number, std::string_view name, bool debug)
    : journal_(journal), number_(number), debug_(debug) {
  rename(name);
  journal_.record(journal::StepBegan{number_, name_});
}

void StepLog::end(Conclusion conclusion) {
  journal_.record(journal::StepEnded{number_, name_, conclusion, usage_});
}

void StepLog::write(std::string_view tag, std::string_view text) {
  journal_.speak_for(number_);
  journal_.log(tag, text);
  lines_ += std::ranges::count(text, '\n') + 1;
}

void StepLog::output(const journal::Line& line, std::size_t& hidden) {
  journal_.speak_for(number_);
  journal_.log("", line, hidden);
  ++lines_;
}

void StepLog::debug(std::string_view text) {
  if (!debug_) return;
  for (const auto line : split(text, '\n')) write("##[debug]", trim_end(line));
}

void StepLog::list(std::string_view title, const StringMap& entries) {
  if (entries.empty()) return;
  info(concat(title, ":"));
  for (const auto& [name, value] : entries) info(concat("  ", name, ": ", value));
}

void StepLog::error(std::string_view message) {
  annotate({.severity = Severity::error, .message = std::string(message)});
}

void StepLog::warning(std::string_view message) {
  annotate({.severity = Severity::warning, .message = std::string(message)});
}

void StepLog::annotate(Annotation annotation, std::string_view line) {
  // Masking comes first, or the cut could leave a part of a secret that no mask knows.
  const auto cleaned = [&](std::string_view text) {
    return std::string(truncate_to_utf16_length(journal_.masker().mask(text), kLongestMessage));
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
  if (kept == kAnnotationsPerSeverity) return;
  ++kept;
  annotation.title = cleaned(annotation.title);
  annotation.file = cleaned(annotation.file);
  journal_.record(journal::Annotated{number_, std::move(annotation)});
}

void StepLog::summarize(std::string_view markdown) {
  journal_.record(journal::Summarized{number_, journal_.masker().mask(markdown)});
}

std::string StepLog::explanation() const {
  const auto error = last_error_.substr(0, last_error_.find_first_of("\r\n"));
  return concat("The step \"", name_, "\" failed", error.empty() ? "." : ": ", error);
}

}  // namespace stoker::worker
