#pragma once

#include <vector>

#include "common/result.hpp"
#include "common/text/text.hpp"

namespace stoker::diagnosis {

// How much a line says about a failure. The highest that a step has wins.
enum class Weight : std::uint8_t {
  detail,       // Only ever shown beside another line of its tool.
  lead_in,      // Such a line that belongs to the next match of its tool.
  follow_up,    // And one that belongs to the match right above it.
  exit_code,    // The runner's own last word.
  wrapper,      // A program says that one which it started has failed.
  symptom,      // Something went wrong, though perhaps not what failed the step.
  crash,        // The step died, whatever it had printed before.
  verdict,      // A test runner, compiler or installer says what failed.
  root_cause,   // What lies behind such a verdict.
  by_operator,  // The operator knows these logs better.
  stopped,      // The step was not let finish.
};

inline constexpr const char* kSilentRule = "runner:silent";  // For a step that no rule explains.
inline constexpr const char* kTimeoutRule = "runner:timeout";
inline constexpr const char* kMissingArtifactRule = "runner:artifact";

struct Rule {
  // Of several lines that match: a compiler's first error causes the rest, but the last exception
  // is the one that nothing caught. The third is like the last, but matches only just below a
  // lead-in.
  enum class Pick : std::uint8_t { first, last, after_lead_in };

  std::string name;  // Rules whose names agree up to a colon are of one tool.
  Weight weight = Weight::by_operator;
  Pick pick = Pick::first;
  std::string literal;  // What every matching line has. It spares most lines the pattern.
  std::string pattern;  // Its groups are the captures, or else the whole match is.
  std::string explanation;

  [[nodiscard]] std::string_view tool() const {
    return std::string_view(name).substr(0, name.find(':'));
  }
};

// Whether the lines of that rule would be the same for many different failures.
bool is_vague(std::string_view rule);

// Those of an operator's YAML file, and then stoker's own. A line belongs to the first that
// matches.
Result<std::vector<Rule>> read_rules(std::string_view text, std::string_view file);

}  // namespace stoker::diagnosis
