#pragma once

#include <map>
#include <optional>

#include "agent/diagnosis/matcher.hpp"
#include "agent/diagnosis/running_test.hpp"
#include "agent/diagnosis/usual_lines.hpp"
#include "agent/job/result.hpp"

namespace stoker::diagnosis {

// The lines of one step that match rules. It keeps a few for each rule, however long the step is.
class Findings {
 public:
  explicit Findings(std::vector<Rule> rules) : matcher_(std::move(rules)) {}

  // A line without timestamp or colour.
  void look_at(std::string_view line, bool may_be_stop, UsualLines& usual);
  // Takes the lines that have passed for a timeout as the step's own words.
  void disbelieve_timeouts();
  void clear();

  struct Verdict {
    Weight weight;
    Diagnosis digest;
    std::string running_test;  // If the step crashed or was stopped in one.
  };
  // Weak signs count only in a step that is known to have failed.
  [[nodiscard]] std::optional<Verdict> verdict(bool has_failed) const;

 private:
  struct Match {
    std::uint64_t number;
    std::string line;
    Strings captures;
    std::string place;       // Its lead-in or follow-up.
    std::string last_words;  // Of the program whose exit it reports.
  };

  struct Key {
    std::size_t rule;
    bool is_usual;  // A run that passed printed these lines too.
    auto operator<=>(const Key&) const = default;
  };

  struct Matches {
    std::vector<Match> kept;  // The one that the rule picks is first.
    std::uint64_t latest = 0;
  };

  struct LeadIn {
    std::string line;  // Empty once a match has taken it.
    std::uint64_t number = 0;
    std::size_t indentation = 0;
  };

  [[nodiscard]] bool is_in_reach(const Rule& rule, const Layers& line) const;
  void note(std::size_t index, const Layers& line, UsualLines& usual);
  void keep(Key key, const Layers& line);
  [[nodiscard]] Weight weight_of(Key key, bool has_failed) const;
  [[nodiscard]] std::optional<Key> choose(bool has_failed) const;
  [[nodiscard]] Strings context_of(Key key) const;
  void name_running_test(Verdict& found) const;

  Matcher matcher_;
  Unwrapper unwrapper_;
  RunningTest running_;
  std::map<Key, Matches> matches_;
  std::map<std::string_view, LeadIn> lead_ins_;  // By tool.
  std::string unexplained_;                      // The line before, if no rule matched it.
  std::uint64_t lines_ = 0;                      // Without blank ones and noise.
  bool are_warnings_errors_ = false;
  bool has_exited_ = false;
};

}  // namespace stoker::diagnosis
