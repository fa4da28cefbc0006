#pragma once

#include <memory>
#include <string_view>

#include "common/result.hpp"

namespace stoker {

// A pattern in the ECMAScript dialect, over UTF-8. It remembers its last match, so matching does
// not allocate and an object serves one thread.
class Regex {
 public:
  static Result<Regex> compile(std::string_view pattern);

  Regex(Regex&&) noexcept;
  Regex& operator=(Regex&&) noexcept;
  ~Regex();

  // Unanchored. An error means that the pattern backtracked too much and gave up.
  Result<bool> search(std::string_view text, std::size_t from = 0);
  // A group of the last match, as a view into its text. Empty if the group took no part.
  [[nodiscard]] std::string_view group(std::size_t number) const;
  [[nodiscard]] std::size_t group_count() const;

 private:
  struct State;
  explicit Regex(std::unique_ptr<State> state);
  std::unique_ptr<State> state_;
};

}  // namespace stoker
