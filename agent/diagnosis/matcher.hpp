#pragma once

#include <optional>

#include "agent/diagnosis/rules.hpp"
#include "agent/diagnosis/unwrapper.hpp"

namespace stoker::diagnosis {

// Tries rules on lines. One pass over a line rules out most of them, however many there are.
class Matcher {
 public:
  explicit Matcher(std::vector<Rule> rules);

  [[nodiscard]] const Rule& rule(std::size_t index) const { return rules_[index]; }
  // The rules that may match, in their order. Valid until the next call.
  const std::vector<std::size_t>& candidates(std::string_view line);
  bool matches(std::size_t index, const Layers& line);
  // Of that rule's last match, while its line lasts.
  [[nodiscard]] Strings captures(std::size_t index) const;

 private:
  struct Literal {
    std::string text;  // In lower case.
    std::size_t rule;
  };

  std::vector<Rule> rules_;
  std::vector<std::optional<Regex>> patterns_;  // Compiled when first needed.
  std::vector<std::vector<Literal>> literals_;  // By a hash of their first two bytes.
  std::vector<std::size_t> without_literal_;
  std::vector<std::size_t> candidates_;
};

}  // namespace stoker::diagnosis
