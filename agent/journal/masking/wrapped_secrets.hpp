#pragma once

#include "agent/journal/masking/pattern_set.hpp"

namespace stoker::journal::masking {

// Finds base64 and hex that a program has broken into lines, at whatever column. A long run of such
// characters that ends with the start of a pattern makes it watch for the rest, in the same text
// and in the next ones. So each line may have a prefix, and line breaks may have become spaces.
class WrappedSecrets {
 public:
  // With `goes_on`, a start cannot wait to be confirmed, since its line is about to be logged.
  void find(std::string_view text, const PatternSet& patterns, bool goes_on, Ranges& found);

 private:
  struct Watch {
    std::string_view rest;
    Range head;  // In the present text, if it is there.
    std::size_t from = 0;
    std::size_t seen = 0;  // How many characters came before the rest.
    int age = 0;           // How many texts have passed since the last of them.
  };

  void look_at_run(std::string_view text, Range run, const PatternSet& patterns, bool goes_on,
                   Ranges& found);
  static void follow(std::string_view text, Watch& watch, Ranges& found);

  std::vector<Watch> watches_;
  std::vector<std::string_view> rests_;
};

}  // namespace stoker::journal::masking
