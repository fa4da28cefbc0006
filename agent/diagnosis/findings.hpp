#pragma once

#include <map>
#include <optional>

#include "agent/diagnosis/rules.hpp"
#include "agent/job/result.hpp"
#include "common/text/regex.hpp"

namespace stoker::diagnosis {

// The lines of one step that match rules. It keeps a few for each rule, however long the step is.
class Findings {
 public:
  explicit Findings(std::vector<Rule> rules) : rules_(std::move(rules)), patterns_(rules_.size()) {}

  // A line without timestamp or colour.
  void look_at(std::string_view line, bool may_be_stop = true);
  // Takes the lines that have passed for a timeout as the step's own words.
  void disbelieve_timeouts();
  void clear() {
    matches_.clear();
    lead_in_ = {};
  }

  struct Verdict {
    Weight weight;
    Diagnosis digest;
  };
  [[nodiscard]] std::optional<Verdict> verdict() const;

 private:
  struct Match {
    std::uint64_t number;
    std::string line;
    Strings captures;
    std::string place;  // Its lead-in or follow-up.
  };

  struct LeadIn {
    std::string_view tool;
    std::string line;
    std::uint64_t number = 0;
  };

  [[nodiscard]] bool follows_lead_in(const Rule& rule) const;
  void keep(std::size_t rule, std::string_view line);
  [[nodiscard]] Strings context_of(std::size_t rule) const;

  std::vector<Rule> rules_;
  std::vector<std::optional<Regex>> patterns_;         // Compiled when first needed.
  std::map<std::size_t, std::vector<Match>> matches_;  // By rule. The one that it picks is first.
  LeadIn lead_in_;
  std::uint64_t lines_ = 0;
};

}  // namespace stoker::diagnosis
