#pragma once

#include <algorithm>
#include <string>
#include <string_view>
#include <utility>

#include "agent/journal/masker.hpp"
#include "common/text/unicode.hpp"

namespace stoker::journal {

// A line of output, or a piece of one that was too long.
struct Line {
  std::string_view text;
  std::string_view following;  // How the line goes on, so that a secret across the cut is seen.
  bool is_continuation = false;

  [[nodiscard]] bool is_whole() const { return following.empty() && !is_continuation; }
};

// A pipe cuts output anywhere, but commands and masks need lines. They end at LF, CRLF or a lone
// CR. Memory is bounded, and nothing is allocated for each line.
class LineSplitter {
 public:
  static constexpr std::size_t kLongestLine = std::size_t{1024} * 1024;

  template <class OnLine>
  void feed(std::string_view bytes, const OnLine& on_line) {
    if (bytes.empty()) return;
    const bool ended_with_cr = std::exchange(after_cr_, bytes.back() == '\r');
    std::size_t start = ended_with_cr && bytes.front() == '\n' ? 1 : 0;
    auto next_lf = bytes.find('\n', start);
    auto next_cr = bytes.find('\r', start);
    while (next_lf != next_cr) {
      const auto end = std::min(next_lf, next_cr);
      end_line(bytes.substr(start, end - start), on_line);
      start = end + (bytes.substr(end).starts_with("\r\n") ? 2 : 1);
      if (next_lf < start) next_lf = bytes.find('\n', start);
      if (next_cr < start) next_cr = bytes.find('\r', start);
    }
    partial_ += bytes.substr(start);
    cut_while_longer_than(kLongestLine + kLookahead, on_line);
  }

  // Passes on a last line that has no ending.
  template <class OnLine>
  void finish(const OnLine& on_line) {
    if (!partial_.empty()) end_line({}, on_line);
  }

 private:
  static constexpr std::size_t kLookahead = Masker::kLookahead;

  template <class OnLine>
  void end_line(std::string_view tail, const OnLine& on_line) {
    if (partial_.empty() && tail.size() <= kLongestLine) return on_line(Line{.text = tail});
    partial_ += tail;
    cut_while_longer_than(kLongestLine, on_line);
    on_line(Line{.text = partial_, .is_continuation = std::exchange(was_cut_, false)});
    partial_.clear();
  }

  template <class OnLine>
  void cut_while_longer_than(std::size_t size, const OnLine& on_line) {
    while (partial_.size() > size) {
      const std::string_view all = partial_;
      const auto cut = character_start(all, kLongestLine);
      on_line(Line{all.substr(0, cut), all.substr(cut, kLookahead), std::exchange(was_cut_, true)});
      partial_.erase(0, cut);
    }
  }

  std::string partial_;
  bool after_cr_ = false;
  bool was_cut_ = false;
};

}  // namespace stoker::journal
