#include "agent/worker/step/glob.hpp"

#include <algorithm>

#include "common/text/unicode.hpp"
#include "platform/files.hpp"

namespace stoker::worker {
namespace {

char32_t take(std::string_view& text) {
  return take_character(text).value_or(kReplacementCharacter);
}

char32_t take_literal(std::string_view& pattern) {
  if (pattern.size() > 1 && pattern.front() == '\\') pattern.remove_prefix(1);
  return take(pattern);
}

// Nothing if the class is never closed, which makes its bracket an ordinary character.
std::optional<bool> take_class(std::string_view& pattern, char32_t c) {
  auto rest = pattern.substr(1);
  const bool negated = rest.starts_with('!') || rest.starts_with('^');
  if (negated) rest.remove_prefix(1);
  bool found = false;
  for (bool first = true; !rest.empty() && (first || rest.front() != ']'); first = false) {
    const auto low = take_literal(rest);
    auto high = low;
    if (rest.size() > 1 && rest.front() == '-' && rest[1] != ']') {
      rest.remove_prefix(1);
      high = take_literal(rest);
    }
    found = found || (c >= low && c <= high);
  }
  if (rest.empty()) return std::nullopt;
  pattern = rest.substr(1);
  return found != negated;
}

// Removes one element that is not a star from `pattern`, and says whether it matches `c`.
bool take_element(std::string_view& pattern, char32_t c) {
  if (pattern.front() == '?') return take(pattern) != 0;
  if (pattern.front() == '[') {
    if (const auto in_class = take_class(pattern, c)) return *in_class;
  }
  return take_literal(pattern) == c;
}

// On a mismatch only the latest star needs to take one character more, so this cannot blow up.
bool matches_name(std::string_view pattern, std::string_view name) {
  std::optional<Halves> retry;
  while (!name.empty()) {
    if (pattern.starts_with('*')) {
      pattern.remove_prefix(1);
      retry = Halves{pattern, name};
    } else if (pattern.empty() || !take_element(pattern, take(name))) {
      if (!retry) return false;
      take(retry->after);
      pattern = retry->before;
      name = retry->after;
    }
  }
  return pattern.find_first_not_of('*') == std::string_view::npos;
}

// The one name that a segment matches, if there is only one. "[a]" is a way to write "a".
std::optional<std::string> literal_name(std::string_view segment) {
  std::string name;
  while (!segment.empty()) {
    if (segment.front() == '*' || segment.front() == '?') return std::nullopt;
    const bool bracketed = segment.front() == '[' && contains(segment.substr(1), "]");
    if (bracketed) segment.remove_prefix(1);
    append_utf8(name, take_literal(segment));
    if (bracketed && !segment.starts_with(']')) return std::nullopt;
    if (bracketed) segment.remove_prefix(1);
  }
  return name;
}

}  // namespace

Result<Glob> Glob::parse(std::string_view pattern, const Path& root, KeyCase name_case) {
  Glob glob;
  glob.name_case_ = name_case;
  for (; pattern.starts_with('!'); pattern = trim(pattern.substr(1)))
    glob.excludes_ = !glob.excludes_;
  if (pattern.empty()) return input_error("A pattern of hashFiles cannot be empty");
  const Path whole(pattern);
  glob.base_ = whole.is_absolute() ? whole.root_path() : root;
  glob.folders_only_ = !whole.has_filename();
  bool first = true;
  for (const auto& part : whole.relative_path()) {
    const auto segment = part.string();
    const bool leading = std::exchange(first, false);
    if (segment.empty() || (segment == "." && leading)) continue;
    if (segment == "." || segment == "..") {
      return input_error(
          concat("Invalid pattern '", pattern, "'. Relative pathing '.' and '..' is not allowed."));
    }
    if (const auto name = glob.segments_.empty() ? literal_name(segment) : std::nullopt) {
      glob.base_ /= *name;
    } else {
      glob.segments_.push_back(name_case == KeyCase::ignored ? to_upper(segment) : segment);
    }
  }
  return glob;
}

// `reached[i]` says that the names so far can use up the first i segments.
Glob::Progress Glob::follow(const Path& path) const {
  if (!platform::is_inside(path, base_)) return {.may_go_on = platform::is_inside(base_, path)};
  const auto count = segments_.size();
  std::vector<bool> reached(count + 1);
  const auto reach = [&](std::size_t i) {
    for (reached[i] = true; i < count && segments_[i] == "**"; ++i) reached[i + 1] = true;
  };
  reach(0);
  for (const auto& part : path.lexically_relative(base_)) {
    if (part == ".") continue;
    if (reached[count]) return {true, true};  // A folder above it matches.
    const auto name = name_case_ == KeyCase::ignored ? to_upper(part.string()) : part.string();
    const auto before = std::exchange(reached, std::vector<bool>(count + 1));
    for (std::size_t i = 0; i < count; ++i) {
      if (before[i] && segments_[i] == "**") {
        reach(i);
      } else if (before[i] && matches_name(segments_[i], name)) {
        reach(i + 1);
      }
    }
  }
  return {reached[count] && !folders_only_,
          std::find(reached.begin(), reached.end(), true) != reached.end()};
}

}  // namespace stoker::worker
