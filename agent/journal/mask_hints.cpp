#include "agent/journal/mask_hints.hpp"

#include <algorithm>
#include <span>

#include "common/text/text.hpp"
#include "common/text/unicode.hpp"

namespace stoker::journal {
namespace {

// A pattern's work can grow with the square of the text's length, so a long line is searched in
// windows that overlap by half.
constexpr std::size_t kWindow = std::size_t{8} * 1024;

// Removes the next character from the pattern, if it stands for itself.
std::optional<char> take_plain(std::string_view& pattern) {
  constexpr std::string_view kLetters = "nrtf";
  constexpr std::string_view kMeanings = "\n\r\t\f";
  char c = pattern.front();
  if (c == '\\' && pattern.size() > 1) {
    c = pattern[1];
    const auto known = kLetters.find(c);
    if (known == std::string_view::npos && (is_letter(c) || is_digit(c))) return std::nullopt;
    if (known != std::string_view::npos) c = kMeanings[known];
    pattern.remove_prefix(1);
  } else if (contains("\\^$.|?*+()[{", {&c, 1})) {
    return std::nullopt;
  }
  pattern.remove_prefix(1);
  return c;
}

// Removes a class, a count, an escape or else one character.
void skip_element(std::string_view& pattern) {
  std::size_t end = pattern.front() == '\\' ? 2 : 1;
  if (pattern.front() == '{') end = std::min(pattern.find('}'), pattern.size()) + 1;
  if (pattern.front() == '[') {
    while (end < pattern.size() && pattern[end] != ']') end += pattern[end] == '\\' ? 2U : 1U;
    ++end;
  }
  pattern.remove_prefix(std::min(end, pattern.size()));
}

// What follows these is not the text that it seems to be: "(?i)abc", "\x41", "[]a]".
bool changes_the_reading(std::string_view pattern) {
  if (pattern.starts_with("[]") || pattern.starts_with("[^]")) return true;
  if (pattern.starts_with('\\')) return !contains("bBdDsSwWAzZ", pattern.substr(1, 1));
  if (!pattern.starts_with("(?")) return false;
  return pattern.substr(std::min(pattern.find_first_not_of("imnsx-", 2), pattern.size()))
      .starts_with(')');
}

}  // namespace

std::optional<std::string> literal_of(std::string_view pattern) {
  std::string text;
  while (!pattern.empty()) {
    const auto c = take_plain(pattern);
    if (!c) return std::nullopt;
    text += *c;
  }
  return text;
}

std::string required_text_of(std::string_view pattern) {
  std::string longest;
  std::string run;
  for (int depth = 0; !pattern.empty();) {
    if (const auto c = take_plain(pattern)) {
      const bool is_optional = !pattern.empty() && contains("?*{", pattern.substr(0, 1));
      run = depth == 0 && !is_optional && static_cast<unsigned char>(*c) < 0x80 ? run + *c : "";
      if (run.size() > longest.size()) longest = run;
      continue;
    }
    if ((pattern.front() == '|' && depth == 0) || changes_the_reading(pattern)) return {};
    depth += static_cast<int>(pattern.front() == '(') - static_cast<int>(pattern.front() == ')');
    run.clear();
    skip_element(pattern);
  }
  return longest;
}

Result<> MaskHints::add(std::string_view pattern) {
  STOKER_LET(regex, Regex::compile(pattern));
  hints_.push_back({std::move(regex), required_text_of(pattern)});
  return success();
}

const std::vector<MaskHints::Range>& MaskHints::find(std::string_view text) {
  found_.clear();
  std::size_t word_end = 0;
  for (std::size_t begin = 0;; begin = character_start(text, begin + kWindow / 2)) {
    const auto end =
        text.size() - begin <= kWindow ? text.size() : character_start(text, begin + kWindow);
    const auto earlier = found_.size();
    for (auto& hint : hints_) search(hint, text.substr(begin, end - begin), begin);
    if (end == text.size()) break;
    // The window may have cut a credential short, and the next one may not see its start.
    for (auto& range : std::span(found_).subspan(earlier)) {
      if (range.end != end) continue;
      if (word_end < end) word_end = std::min(text.find_first_of(" \t\n\"'", end), text.size());
      range.end = word_end;
    }
  }
  std::ranges::sort(found_, {}, &Range::begin);
  return found_;
}

void MaskHints::search(Hint& hint, std::string_view window, std::size_t offset) {
  if (!contains(window, hint.required)) return;
  for (std::size_t from = 0; from < window.size();) {
    const auto matched = hint.regex.search(window, from);
    if (!matched) found_.push_back({offset, offset + window.size()});
    if (!matched || !*matched) return;
    const auto match = hint.regex.group(0);
    const auto at = static_cast<std::size_t>(match.data() - window.data());
    if (!match.empty()) found_.push_back({offset + at, offset + at + match.size()});
    from = std::max(at + match.size(), from + 1);
  }
}

}  // namespace stoker::journal
