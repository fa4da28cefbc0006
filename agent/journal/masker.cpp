#include "agent/journal/masker.hpp"

#include <algorithm>

#include "agent/journal/mask_hints.hpp"
#include "agent/journal/masking/escaped_secrets.hpp"
#include "agent/journal/masking/pattern_set.hpp"
#include "agent/journal/masking/visible_text.hpp"
#include "agent/journal/masking/wrapped_secrets.hpp"
#include "agent/journal/secret_forms.hpp"
#include "common/text/unicode.hpp"

namespace stoker::journal {
namespace {

using masking::Range;
using masking::Ranges;

std::size_t append_without(std::string& out, std::string_view text, const Ranges& secrets,
                           std::size_t hidden) {
  constexpr std::string_view kMask = "***";
  if (hidden > 0) out += kMask;
  for (const auto& [begin, end] : secrets) {
    if (begin >= text.size()) break;
    if (begin > hidden || hidden == 0)
      out.append(text.substr(hidden, begin - hidden)).append(kMask);
    hidden = std::max(hidden, end);
  }
  if (hidden >= text.size()) return hidden - text.size();
  out += text.substr(hidden);
  return 0;
}

}  // namespace

struct Masker::State {
  // What the search of one text leaves to the next, if only so that nothing is allocated again.
  struct Search {
    bool goes_on = false;
    masking::WrappedSecrets wrapped;
    masking::VisibleText visible;
    Ranges found;
    Ranges found_in_visible;
  };

  masking::PatternSet patterns;
  masking::EscapedSecrets escaped;
  std::unique_ptr<MaskHints> hints;  // Null until there is one.
  Search in_log;

  State() { in_log.goes_on = true; }

  [[nodiscard]] std::size_t memory_used() const {
    return patterns.memory_used() + escaped.memory_used();
  }

  void add_piece(std::string_view piece, const SecretForm& form) {
    const auto kept = patterns.add(piece, form.may_be_wrapped);
    if (form.may_be_escaped) escaped.add(kept);
  }

  // Pieces start and end between characters, so that masking cannot break one. The last overlaps
  // the one before, so that it is never short enough to match by chance. Base64's start with a
  // group of four.
  void add(const SecretForm& form) {
    const auto valid = to_valid_utf8(form.text);  // As the log would show it.
    const std::string_view text = valid;
    std::size_t start = 0;
    while (text.size() - start > kLongestPattern) {
      const auto end = character_start(text, start + kLongestPattern);
      add_piece(text.substr(start, end - start), form);
      const auto last = text.size() - kLongestPattern + 3;
      start = std::min(end, form.may_be_wrapped ? last / 4 * 4 : character_start(text, last));
    }
    add_piece(text.substr(start), form);
  }

  void find_unwrapped(std::string_view text, Ranges& found) const {
    found.clear();
    patterns.find(text, found);
    escaped.find(text, found);
    if (!hints) return;
    for (const auto& range : hints->find(text)) masking::add_range(found, range.begin, range.end);
  }

  // Sorted by their beginnings. The text is searched as it is too, since a secret may lie within
  // an escape sequence, as the address of a link does.
  const Ranges& find(std::string_view text, Search& search) const {
    auto& found = search.found;
    find_unwrapped(text, found);
    if (search.visible.read(text)) {
      const auto visible = search.visible.text();
      find_unwrapped(visible, search.found_in_visible);
      search.wrapped.find(visible, patterns, search.goes_on, search.found_in_visible);
      for (const auto& range : search.found_in_visible) {
        if (range.end > range.begin) found.push_back(search.visible.in_original(range));
      }
    } else {
      search.wrapped.find(text, patterns, search.goes_on, found);
    }
    if (found.size() > 1) std::ranges::sort(found, {}, &Range::begin);
    return found;
  }
};

Masker::Masker() = default;
Masker::Masker(Masker&& other) noexcept = default;
Masker& Masker::operator=(Masker&& other) noexcept = default;
Masker::~Masker() = default;

Masker::State& Masker::state() {
  if (!state_) state_ = std::make_unique<State>();
  return *state_;
}

bool Masker::add(std::string_view secret, std::size_t memory_limit) {
  const auto add_forms = [&](std::string_view part) {
    if (state().memory_used() > memory_limit) return false;
    for (const auto& form : forms_of(part)) state().add(form);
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

bool Masker::learn(std::string_view secret, std::size_t memory_limit) {
  const auto before = state().memory_used();
  const bool is_added = add(secret, memory_limit);
  if (tell_ && state().memory_used() > before) tell_(secret);
  return is_added;
}

Result<> Masker::add_hint(std::string_view pattern) {
  // Most are secrets with escapes, and those are far quicker to find as what they are.
  if (const auto literal = literal_of(pattern)) {
    add(*literal);
    return success();
  }
  auto& hints = state().hints;
  if (!hints) hints = std::make_unique<MaskHints>();
  return hints->add(pattern);
}

std::size_t Masker::append_masked(std::string& out, std::string_view text, std::size_t length,
                                  std::size_t hidden) {
  if (state_) {
    const auto& found = state_->find(text, state_->in_log);
    if (hidden > 0 || !found.empty())
      return append_without(out, text.substr(0, length), found, hidden);
  }
  out.append(text.data(), length);
  return 0;
}

std::string Masker::mask(std::string_view text) const {
  auto valid = to_valid_utf8(text);
  if (!state_) return valid;
  State::Search search;
  std::string masked;
  append_without(masked, valid, state_->find(valid, search), 0);
  return masked;
}

}  // namespace stoker::journal
