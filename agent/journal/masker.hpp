#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "common/result.hpp"

namespace stoker::journal {

// Replaces secrets with ***, however they are quoted, escaped, coloured or wrapped. Those that
// overlap or touch become one.
class Masker {
 public:
  // A longer secret is kept as pieces of this size, which bounds the work for each byte of output.
  static constexpr std::size_t kLongestPattern = 256;
  // How far past a cut we must look. Each byte of a piece may have an escape and a colour.
  static constexpr std::size_t kLookahead = 32 * kLongestPattern;

  Masker();
  Masker(Masker&& other) noexcept;
  Masker& operator=(Masker&& other) noexcept;
  ~Masker();

  // Hides the secret, each of its lines without their white space, and the encoded forms of those.
  // Gives up, and returns false, once all patterns take more than about `memory_limit` bytes.
  bool add(std::string_view secret, std::size_t memory_limit = SIZE_MAX);
  // The same for one that the job itself names. Other processes cannot know it, so `on_learning`
  // is told.
  bool learn(std::string_view secret, std::size_t memory_limit);
  void on_learning(std::function<void(std::string_view)> tell) { tell_ = std::move(tell); }

  // Hides all that a pattern in .NET's syntax matches.
  Result<> add_hint(std::string_view pattern);

  // For a text that stands alone.
  [[nodiscard]] std::string mask(std::string_view text) const;

  // For the lines of a log, in their order. Appends the first `length` bytes of `text`, masked. The
  // rest of `text` is only looked at. The first `hidden` bytes are known to be the end of a secret.
  // Returns that number for the rest.
  std::size_t append_masked(std::string& out, std::string_view text, std::size_t length,
                            std::size_t hidden);

 private:
  struct State;
  State& state();

  std::unique_ptr<State> state_;  // Null until there is something to hide.
  std::function<void(std::string_view)> tell_;
};

}  // namespace stoker::journal
