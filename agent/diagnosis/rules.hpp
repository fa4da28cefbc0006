#pragma once

#include <vector>

#include "common/result.hpp"
#include "common/text/text.hpp"

namespace stoker::diagnosis {

// How much a line says about a failure. The highest that a step has wins.
enum class Weight : std::uint8_t {
  noise,        // Nothing, whatever words it has. The rule keeps later ones from the line.
  detail,       // Only ever shown beside another line of its tool.
  lead_in,      // Such a line that belongs to the next match of its tool.
  follow_up,    // And one that belongs to the match right above it.
  exit_code,    // The runner's own last word.
  hint,         // One of the step's last lines speaks of an error.
  warning,      // One of them is a warning with a place.
  wrapper,      // A program says that one which it started has failed, or sums up.
  strictness,   // It says that it failed for its warnings, which makes them verdicts.
  complaint,    // Near the end, something could not be done or found.
  summary,      // It names the part that failed, but not why.
  symptom,      // A line calls itself an error, though perhaps not the one that failed the step.
  failure,      // An exception, or an error that is known to end its tool.
  reason,       // What such an error is due to.
  crash,        // The step died, whatever it had printed before.
  verdict,      // A test runner, compiler or installer says what failed.
  root_cause,   // What lies behind such a verdict.
  by_operator,  // The operator knows these logs better.
  stopped,      // The step was not let finish.
};

inline constexpr const char* kSilentRule = "runner:silent";  // For a step that no rule explains.
inline constexpr const char* kTimeoutRule = "runner:timeout";
inline constexpr const char* kLoggedErrorRule = "runner:error";
inline constexpr const char* kMissingArtifactRule = "runner:artifact";
inline constexpr const char* kSignalRule = "crash:signal";  // A shell or make reports one.

struct Rule {
  // Of several lines that match.
  enum class Pick : std::uint8_t {
    first,  // A compiler's first error causes the rest.
    last,   // The last exception is the one that nothing caught.
    burst,  // The first of the last few that stand close together. The step outlived the others.
    outdented,  // The last, but it matches only to the left of its lead-in.
  };

  // Rules whose names agree up to a colon are of one tool. Those of "exit" report that a program
  // has ended, so the line above is its last.
  std::string name;
  Weight weight = Weight::by_operator;
  Pick pick = Pick::first;
  // Every matching line has one of these, in some case. They are parted by "|", have two bytes or
  // more, and spare most lines the pattern.
  std::string literals;
  std::string pattern;     // Its groups are the captures, or else the whole match is.
  std::uint8_t reach = 0;  // If not 0, it matches only this many lines below a lead-in of its tool.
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
