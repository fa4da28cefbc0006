#include "agent/journal/masker.hpp"

#include <algorithm>
#include <cstring>
#include <span>

#include "agent/journal/mask_hints.hpp"
#include "agent/journal/secret_forms.hpp"
#include "common/text/unicode.hpp"

namespace stoker::journal {
namespace {

constexpr std::size_t kPrefixLength = 4;
// Of so many positions in a row, a look at the last rules out all, if no pattern is shorter than
// the span that they cover.
constexpr std::size_t kStride = 4;
constexpr std::size_t kStrideSpan = kStride - 1 + kPrefixLength;
constexpr unsigned kHashBits = 19;
constexpr std::size_t kOverheadPerPattern = 80;

std::uint32_t hash_prefix(const char* bytes) {
  std::uint32_t prefix = 0;
  std::memcpy(&prefix, bytes, kPrefixLength);
  return prefix * 0x9E3779B1U >> (32 - kHashBits);
}

}  // namespace

bool Masker::add(std::string_view secret, std::size_t memory_limit) {
  const auto add_forms = [&](std::string_view part) {
    if (memory_used_ > memory_limit) return false;
    // Each as the log would show it.
    for (const auto& form : forms_of(part)) add_in_pieces(to_valid_utf8(form));
    return true;
  };
  if (trim(secret).empty()) return true;
  if (!add_forms(secret)) return false;
  for (auto rest = secret; !rest.empty();) {
    const auto line = trim(take_line(rest));
    if (!line.empty() && line != secret && !add_forms(line)) return false;
  }
  return true;
}

Result<> Masker::add_hint(std::string_view pattern) {
  // Most are secrets with escapes, and those are far quicker to find as what they are.
  if (const auto literal = literal_of(pattern)) {
    add(*literal);
    return success();
  }
  if (!hints_) hints_ = std::make_shared<MaskHints>();
  return hints_->add(pattern);
}

// Pieces start and end between characters, so that masking cannot break one. The last overlaps
// the one before, so that it is never short enough to match by chance.
void Masker::add_in_pieces(std::string_view form) {
  std::size_t start = 0;
  while (form.size() - start > kLongestPattern) {
    const auto end = character_start(form, start + kLongestPattern);
    add_pattern(form.substr(start, end - start));
    start = std::min(end, character_start(form, form.size() - kLongestPattern + 3));
  }
  add_pattern(form.substr(start));
}

void Masker::add_pattern(std::string_view pattern) {
  if (!patterns_.emplace(pattern).second) return;
  memory_used_ += pattern.size() + kOverheadPerPattern;
  prefix_bits_.resize((std::size_t{1} << kHashBits) / 64);
  shortest_ = std::min(shortest_, pattern.size());
  if (pattern.size() < kPrefixLength)
    starts_of_short_patterns_.set(static_cast<unsigned char>(pattern.front()));
  for (std::size_t at = 0; at < kStride && at + kPrefixLength <= pattern.size(); ++at) {
    const auto hash = hash_prefix(pattern.data() + at);
    prefix_bits_[hash / 64] |= std::uint64_t{1} << (hash % 64);
  }
}

std::size_t Masker::next_candidate(std::string_view text, std::size_t from, std::size_t end) const {
  if (patterns_.empty()) return end;
  const auto has_prefix = [bits = prefix_bits_.data(), bytes = text.data()](std::size_t at) {
    const auto hash = hash_prefix(bytes + at);
    return (bits[hash / 64] >> (hash % 64) & 1) != 0;
  };
  const auto prefixes_end = std::min(end, text.size() - std::min(text.size(), kPrefixLength - 1));
  if (shortest_ >= kStrideSpan) {
    const auto starts_end = std::min(end, text.size() - std::min(text.size(), kStrideSpan - 1));
    while (from < starts_end && !has_prefix(from + kStride - 1)) from += kStride;
    if (from >= starts_end) return end;
  }
  if (shortest_ >= kPrefixLength) {
    while (from < prefixes_end && !has_prefix(from)) ++from;
    return from < prefixes_end ? from : end;
  }
  for (; from < end; ++from) {
    if (starts_of_short_patterns_[static_cast<unsigned char>(text[from])]) break;
    if (from < prefixes_end && has_prefix(from)) break;
  }
  return from;
}

// The longest pattern that `text` starts with is the last one not after it in sorted order, or
// else is a prefix of what those two have in common.
std::size_t Masker::longest_match(std::string_view text) const {
  while (!text.empty()) {
    const auto after = patterns_.upper_bound(text);
    if (after == patterns_.begin()) break;
    const auto& pattern = *std::prev(after);
    if (text.starts_with(pattern)) return pattern.size();
    text = {text.begin(), std::ranges::mismatch(text, pattern).in1};
  }
  return 0;
}

std::size_t Masker::append_masked(std::string& out, std::string_view text, std::size_t length,
                                  std::size_t hidden) const {
  constexpr std::string_view kMask = "***";
  if (hidden > 0) out += kMask;
  const auto hide = [&](std::size_t begin, std::size_t end) {
    if (begin > hidden || hidden == 0)
      out.append(text.substr(hidden, begin - hidden)).append(kMask);
    hidden = std::max(hidden, end);
  };
  std::span<const MaskHints::Range> hinted;
  if (hints_) hinted = hints_->find(text);
  const auto hide_hinted_before = [&](std::size_t end) {
    for (; !hinted.empty() && hinted.front().begin < end; hinted = hinted.subspan(1))
      hide(hinted.front().begin, hinted.front().end);
  };
  for (auto at = next_candidate(text, 0, length); at < length;
       at = next_candidate(text, at + 1, length)) {
    const auto size = longest_match(text.substr(at));
    if (size == 0) continue;
    hide_hinted_before(at);
    hide(at, at + size);
  }
  hide_hinted_before(length);
  if (hidden >= length) return hidden - length;
  out += text.substr(hidden, length - hidden);
  return 0;
}

std::string Masker::mask(std::string_view text) const {
  const auto valid = to_valid_utf8(text);
  std::string masked;
  append_masked(masked, valid, valid.size(), 0);
  return masked;
}

}  // namespace stoker::journal
