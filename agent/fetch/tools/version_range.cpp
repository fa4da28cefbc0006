#include "agent/fetch/tools/version_range.hpp"

#include <algorithm>

#include "common/text/text.hpp"

namespace stoker::fetch {
namespace {

using Interval = VersionRange::Interval;

constexpr std::int64_t kLargestNumber = 1'000'000'000;

// The numbers before the first wildcard.
std::optional<Version> parse_partial(std::string_view text) {
  if (text.starts_with('v')) text.remove_prefix(1);
  Version numbers;
  for (const auto part : split(text, '.')) {
    if (part == "x" || part == "X" || part == "*") break;
    const auto number = parse_integer(part);
    if (!number || *number < 0 || *number > kLargestNumber || numbers.size() == 3)
      return std::nullopt;
    numbers.push_back(*number);
  }
  return numbers;
}

Version padded(Version numbers) {
  numbers.resize(3);
  return numbers;
}

// The first version that differs within its first `places` numbers. None for no places.
Version next_after(Version numbers, std::size_t places) {
  numbers.resize(std::min(places, numbers.size()));
  if (numbers.empty()) return {};
  ++numbers.back();
  return padded(std::move(numbers));
}

std::optional<Interval> interval_for(std::string_view sign, const Version& numbers) {
  const auto first = padded(numbers);
  if (sign.empty() || sign == "=" || sign == "==") return Interval{first, next_after(numbers, 3)};
  if (sign == "~" || sign == "~>" || sign == "~=") return Interval{first, next_after(numbers, 2)};
  if (sign == "^") return Interval{first, next_after(numbers, first[0] == 0 ? 2 : 1)};
  if (sign == ">=") return Interval{first};
  if (sign == ">") return Interval{padded(next_after(numbers, 3))};
  if (sign == "<") return Interval{.limit = first};
  if (sign == "<=") return Interval{.limit = next_after(numbers, 3)};
  return std::nullopt;
}

std::optional<Interval> parse_conditions(std::string text) {
  if (const auto ends = split_once(text, " - "))
    text = concat(">=", ends->before, " <=", ends->after);
  text = replace_all(text, ",", " ");
  Interval all;
  for (auto rest = trim(text); !rest.empty(); rest = trim(rest)) {
    const auto sign = rest.substr(0, rest.find_first_not_of("<>=~^"));
    rest = trim(rest.substr(sign.size()));
    const auto word = rest.substr(0, rest.find(' '));
    rest.remove_prefix(word.size());
    const auto numbers = parse_partial(word);
    const auto one = numbers ? interval_for(sign, *numbers) : std::nullopt;
    if (!one) return std::nullopt;
    all.least = std::max(all.least, one->least);
    if (all.limit.empty() || (!one->limit.empty() && one->limit < all.limit))
      all.limit = one->limit;
  }
  return all;
}

bool holds(const Interval& interval, const Version& numbers) {
  return numbers >= interval.least && (interval.limit.empty() || numbers < interval.limit);
}

}  // namespace

std::optional<Release> Release::parse(std::string_view text) {
  const auto halves = split_once(text, "-").value_or(Halves{text, {}});
  auto numbers = parse_version(halves.before);
  if (!numbers || numbers->size() != 3) return std::nullopt;
  return Release{std::move(*numbers), std::string(halves.after)};
}

std::string Release::text() const {
  return concat(format_version(numbers), stage.empty() ? "" : "-", stage);
}

// alpha, beta and rc happen to be in the alphabet's order.
bool Release::operator<(const Release& other) const {
  if (numbers != other.numbers) return numbers < other.numbers;
  return !stage.empty() && (other.stage.empty() || stage < other.stage);
}

std::optional<VersionRange> VersionRange::parse(std::string_view text, bool allows_prereleases) {
  VersionRange range;
  text = trim(text);
  if (const auto release = Release::parse(text); release && !release->stage.empty()) {
    range.stage_ = release->stage;
    text.remove_suffix(release->stage.size() + 1);
  } else if (text.ends_with("-dev")) {
    text.remove_suffix(4);
    allows_prereleases = true;
  }
  // As in actions/setup-python, only for a series such as 3.14.
  range.allows_prereleases_ =
      !range.stage_.empty() ||
      (allows_prereleases && parse_version(text).value_or(Version()).size() == 2);

  const auto alternatives = replace_all(text, "||", "|");
  for (const auto alternative : split(alternatives, '|')) {
    const auto interval = parse_conditions(std::string(alternative));
    if (!interval || trim(alternative).empty()) return std::nullopt;
    range.intervals_.push_back(*interval);
  }
  return range;
}

bool VersionRange::matches(const Release& release) const {
  if (stage_.empty() ? !release.stage.empty() && !allows_prereleases_ : release.stage != stage_)
    return false;
  return std::ranges::any_of(intervals_,
                             [&](const auto& one) { return holds(one, release.numbers); });
}

bool VersionRange::may_match_series(std::int64_t major, std::int64_t minor) const {
  return std::ranges::any_of(intervals_, [&](const Interval& one) {
    const auto first = std::max(one.least, Version{major, minor, 0});
    return holds(one, first) && first < Version{major, minor + 1, 0};
  });
}

std::string VersionRange::for_conda() const {
  // conda writes "rc.1" as "rc1", and "beta.2" as "b2".
  const auto stage =
      replace_all(replace_all(replace_all(stage_, "alpha", "a"), "beta", "b"), ".", "");
  if (!stage.empty()) return concat("==", format_version(intervals_.front().least), stage);
  Strings alternatives;
  for (const auto& [least, limit] : intervals_) {
    // For conda a prerelease of the limit is below the limit.
    alternatives.push_back(concat(">=", format_version(least), allows_prereleases_ ? "a0" : "",
                                  limit.empty() ? "" : concat(",<", format_version(limit), "a0")));
  }
  return join(alternatives, "|");
}

}  // namespace stoker::fetch
