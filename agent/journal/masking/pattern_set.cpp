#include "agent/journal/masking/pattern_set.hpp"

namespace stoker::journal::masking {
namespace {

using Sample = std::uint32_t;
using Start = std::uint64_t;

constexpr std::size_t kLongestStride = 12;
constexpr std::size_t kOverheadPerPattern = 80;

}  // namespace

std::string_view PatternSet::add(std::string_view pattern, bool may_be_wrapped) {
  const auto [entry, is_new] = patterns_.try_emplace(std::string(pattern), false);
  entry->second = entry->second || may_be_wrapped;
  if (!is_new) return entry->first;
  memory_used_ += pattern.size() + kOverheadPerPattern;
  if (pattern.size() < sizeof(Sample)) {
    starts_of_short_patterns_.set(static_cast<unsigned char>(pattern.front()));
    has_short_patterns_ = true;
    return entry->first;
  }
  // Wherever it stands, one of the text's samples must fall on one of its own.
  const auto samples = std::min(kLongestStride, pattern.size() - sizeof(Sample) + 1);
  stride_ = stride_ == 0 ? samples : std::min(stride_, samples);
  for (std::size_t at = 0; at < stride_; ++at) samples_.add(word_at<Sample>(pattern.data() + at));
  starts_.add(pattern.size() < sizeof(Start) ? word_at<Sample>(pattern.data())
                                             : word_at<Start>(pattern.data()));
  return entry->first;
}

bool PatternSet::may_start(std::string_view text) const {
  if (text.size() >= sizeof(Start) && starts_.may_have(word_at<Start>(text.data()))) return true;
  return stride_ + sizeof(Sample) <= sizeof(Start) &&
         starts_.may_have(word_at<Sample>(text.data()));
}

// The longest pattern that `text` starts with is the last one not after it in sorted order, or
// else is a prefix of what those two have in common.
std::size_t PatternSet::longest_match(std::string_view text) const {
  while (!text.empty()) {
    const auto after = patterns_.upper_bound(text);
    if (after == patterns_.begin()) break;
    const auto& pattern = std::prev(after)->first;
    if (text.starts_with(pattern)) return pattern.size();
    text = {text.begin(), std::ranges::mismatch(text, pattern).in1};
  }
  return 0;
}

void PatternSet::find_short(std::string_view text, Ranges& found) const {
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (!starts_of_short_patterns_[static_cast<unsigned char>(text[at])]) continue;
    if (const auto size = longest_match(text.substr(at, sizeof(Sample) - 1)); size > 0)
      add_range(found, at, at + size);
  }
}

void PatternSet::find(std::string_view text, Ranges& found) const {
  if (has_short_patterns_) find_short(text, found);
  const auto stride = stride_;
  if (stride == 0) return;
  const auto* bytes = text.data();
  const auto end = text.size() - std::min(text.size(), sizeof(Sample) - 1);
  for (auto sample = stride - 1;; sample += stride) {
    while (sample < end && !samples_.may_have(word_at<Sample>(bytes + sample))) sample += stride;
    if (sample >= end) return;
    for (auto at = sample + 1 - stride; at <= sample; ++at) {
      const std::string_view rest(bytes + at, text.size() - at);
      if (!may_start(rest)) continue;
      if (const auto size = longest_match(rest); size > 0) add_range(found, at, at + size);
    }
  }
}

void PatternSet::find_rests(std::string_view head, std::vector<std::string_view>& rests) const {
  if (head.size() >= sizeof(Sample) && !samples_.may_have(word_at<Sample>(head.data()))) return;
  if (head.size() >= sizeof(Start) && !starts_.may_have(word_at<Start>(head.data()))) return;
  for (auto entry = patterns_.upper_bound(head);
       entry != patterns_.end() && entry->first.starts_with(head); ++entry) {
    if (entry->second) rests.push_back(std::string_view(entry->first).substr(head.size()));
  }
}

}  // namespace stoker::journal::masking
