#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "common/ordered_map.hpp"

namespace stoker {

enum class Conclusion : std::uint8_t { success, failure, cancelled, skipped };

std::string_view name_of(Conclusion conclusion);
// A name that is not known counts as a failure.
Conclusion conclusion_named(std::string_view name);
// Cancelled outweighs failure, which outweighs success. Skipped weighs nothing.
Conclusion worse_of(Conclusion a, Conclusion b);

enum class Severity : std::uint8_t { error, warning, notice };

std::string_view name_of(Severity severity);
std::optional<Severity> severity_named(std::string_view name);  // In any case.

// Lines and columns are 0 where there are none.
struct Annotation {
  Severity severity = Severity::error;
  std::string message;
  std::string title;
  std::string file;
  int line = 0;
  int end_line = 0;
  int column = 0;
  int end_column = 0;
};

// Why a job did not succeed, as its log tells. The names are those of PyTorch's log classifier.
struct Diagnosis {
  std::string step;
  std::string rule;
  Strings failure_lines;     // The one line that explains it.
  Strings failure_captures;  // What of that line stays the same from job to job.
  Strings failure_context;   // Other lines that bear on it.
  std::string explanation;   // What the line means, where it does not say so itself.
};

struct JobResult {
  Conclusion conclusion = Conclusion::failure;
  std::string reason;  // Why it did not succeed, in one line.
  StringMap outputs;
  std::string environment_url;
  std::optional<Diagnosis> diagnosis;
  bool passed_after_retry = false;  // Of a step that was held.
  // It failed before its first step, as a job of any other workflow would have.
  bool blames_machine = false;
};

}  // namespace stoker
