#pragma once

#include <map>
#include <optional>

#include "agent/digest/rules.hpp"
#include "agent/job/result.hpp"
#include "common/regex.hpp"

namespace stoker::digest {

// The lines of one step that match rules. It keeps a few for each rule, however long the step is.
class Findings {
 public:
  explicit Findings(std::vector<Rule> rules) : rules_(std::move(rules)), patterns_(rules_.size()) {}

  // A line without timestamp or colour.
  void look_at(std::string_view line);
  void clear() {
    matches_.clear();
    lead_in_ = {};
  }

  struct Verdict {
    Weight weight;
    Digest digest;
  };
  [[nodiscard]] std::optional<Verdict> verdict() const;

 private:
  struct Match {
    std::uint64_t number;
    std::string line;
    Strings captures;
    std::string place;  // Its lead-in or follow-up.
  };

  void keep(std::size_t rule, std::string_view line);
  [[nodiscard]] Strings context_of(std::size_t rule) const;

  std::vector<Rule> rules_;
  std::vector<std::optional<Regex>> patterns_;         // Compiled when first needed.
  std::map<std::size_t, std::vector<Match>> matches_;  // By rule. The one that it picks is first.
  std::pair<std::string_view, std::string> lead_in_;   // The tool and the line.
  std::uint64_t lines_ = 0;
};

}  // namespace stoker::digest
