#pragma once

#include <string>

#include "agent/journal/masking/search.hpp"

namespace stoker::journal::masking {

// A text as a terminal or a page shows it: without colours, other escape sequences and control
// characters, any of which may stand in the middle of a secret.
class VisibleText {
 public:
  // Whether there was anything to take out. Only then do the other calls apply.
  bool read(std::string_view original) { return may_have_control(original) && take_out(original); }

  [[nodiscard]] std::string_view text() const { return text_; }
  [[nodiscard]] Range in_original(Range range) const;

 private:
  // From `visible` on, the text is the original's from `original` on.
  struct Stretch {
    std::size_t visible;
    std::size_t original;
  };
  bool take_out(std::string_view original);
  [[nodiscard]] std::size_t origin_of(std::size_t offset) const;

  std::string text_;
  std::vector<Stretch> stretches_;
};

}  // namespace stoker::journal::masking
