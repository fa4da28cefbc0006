#pragma once

#include <optional>
#include <string>
#include <vector>

#include "common/text/regex.hpp"

namespace stoker::journal {

// Patterns for credentials that nobody has declared, such as a password in a URL.
class MaskHints {
 public:
  struct Range {
    std::size_t begin;
    std::size_t end;
  };

  Result<> add(std::string_view pattern);

  // Sorted by their beginnings, and valid until the next call. What a pattern gives up on is
  // hidden.
  const std::vector<Range>& find(std::string_view text);

 private:
  struct Hint {
    Regex regex;
    std::string required;
  };
  void search(Hint& hint, std::string_view window, std::size_t offset);

  std::vector<Hint> hints_;
  std::vector<Range> found_;
};

// The one text that a pattern matches, if it is only that text with escapes.
std::optional<std::string> literal_of(std::string_view pattern);

// The longest text that every match must hold, as far as that is easy to see. It may be empty.
std::string required_text_of(std::string_view pattern);

}  // namespace stoker::journal
