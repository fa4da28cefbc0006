#pragma once

#include <array>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "agent/expression/value.hpp"
#include "common/text/regex.hpp"

namespace stoker::worker {

// Turns lines of a compiler's or linter's output into annotations.
class ProblemMatcher {
 public:
  enum Field : std::uint8_t { kFile, kLine, kColumn, kSeverity, kCode, kMessage, kFromPath };
  static constexpr std::array<std::string_view, 7> kFieldNames{
      "file", "line", "column", "severity", "code", "message", "fromPath"};
  using Problem = std::array<std::string, kFieldNames.size()>;

  struct Pattern {
    Regex regex;
    std::array<std::optional<std::size_t>, kFieldNames.size()> groups;
    bool loops = false;
  };

  // What the lines so far have matched: one entry for each pattern but the last. Each stream of
  // each step has its own.
  using Progress = std::vector<std::optional<Problem>>;

  ProblemMatcher(std::string owner, Problem defaults, std::vector<Pattern> patterns)
      : owner_(std::move(owner)), defaults_(std::move(defaults)), patterns_(std::move(patterns)) {}

  [[nodiscard]] const std::string& owner() const { return owner_; }

  // Gives a problem when `line` completes one. An error means that a pattern gave up.
  Result<std::optional<Problem>> match(std::string_view line, Progress& progress);

 private:
  std::string owner_;
  Problem defaults_;
  std::vector<Pattern> patterns_;
};

// Reads {"problemMatcher": [...]}.
Result<std::vector<std::shared_ptr<ProblemMatcher>>> read_problem_matchers(const Value& document);

}  // namespace stoker::worker
