#include "agent/journal/masking/visible_text.hpp"

#include "common/text/escape_sequences.hpp"

namespace stoker::journal::masking {
namespace {

// Of what `text` starts with. A broken sequence ends before a character that is not ASCII.
std::size_t invisible_length(std::string_view text) {
  if (text.front() != '\x1b') return 1;
  const auto length = std::min(text.size(), length_of_escape_sequence(text));
  return static_cast<unsigned char>(text[length - 1]) >= 0xC0 ? length - 1 : length;
}

}  // namespace

bool VisibleText::take_out(std::string_view original) {
  std::size_t done = 0;
  const auto keep_up_to = [&](std::size_t end) {
    if (end == done) return;
    stretches_.push_back({text_.size(), done});
    text_ += original.substr(done, end - done);
  };
  const auto is_control = [](unsigned char c) { return c < ' '; };
  visit_bytes_that(original, is_control, [&](std::size_t at) {
    if (original[at] == '\t' || original[at] == '\n' || at < done) return;
    if (done == 0) {
      text_.clear();
      stretches_.clear();
    }
    keep_up_to(at);
    done = at + invisible_length(original.substr(at));
  });
  if (done == 0) return false;
  keep_up_to(original.size());
  return true;
}

std::size_t VisibleText::origin_of(std::size_t offset) const {
  const auto stretch =
      std::prev(std::ranges::upper_bound(stretches_, offset, {}, &Stretch::visible));
  return stretch->original + offset - stretch->visible;
}

Range VisibleText::in_original(Range range) const {
  return {origin_of(range.begin), origin_of(range.end - 1) + 1};
}

}  // namespace stoker::journal::masking
