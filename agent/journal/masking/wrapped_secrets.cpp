#include "agent/journal/masking/wrapped_secrets.hpp"

#include <numeric>

#include "common/text/text.hpp"

namespace stoker::journal::masking {
namespace {

// Programs wrap at 60, 64, 70, 72 or 76.
constexpr std::size_t kNarrowestLine = 40;
constexpr std::size_t kWidestLine = 256;
constexpr std::size_t kGroupSize = 4;
// So many characters do not agree by chance.
constexpr std::size_t kTellingLength = 12;
constexpr std::size_t kFarthestRest = 512;
// Another stream or step may print between two lines.
constexpr int kOldestWatch = 100;

constexpr auto kIsCode = [] {
  std::array<bool, 256> table{};
  for (char c = '+'; c <= 'z'; ++c) {
    table.at(static_cast<std::size_t>(c)) =
        is_letter(c) || is_digit(c) || c == '+' || c == '/' || c == '-' || c == '_';
  }
  return table;
}();

bool is_code(char c) {
  return kIsCode[static_cast<unsigned char>(c)];
}

// The next run of base64's characters that is wide enough, or an empty one. It looks backwards from
// where such a run would end, so most of an ordinary line is never read.
Range next_wide_run(std::string_view text, std::size_t begin) {
  while (begin + kNarrowestLine <= text.size()) {
    auto end = begin + kNarrowestLine;
    auto start = end;
    while (start > begin && is_code(text[start - 1])) --start;
    if (start == begin) {
      while (end < text.size() && is_code(text[end])) ++end;
      return {begin, end};
    }
    begin = start;
  }
  return {};
}

// A line of base64 has at least two characters.
bool starts_line_of_code(std::string_view text, std::size_t at) {
  const auto before = text.substr(0, at);
  return (at == 0 || !is_code(before.back()) || before.ends_with("\\n") ||
          before.ends_with("%0A")) &&
         at + 1 < text.size() && is_code(text[at + 1]);
}

std::size_t find_rest(std::string_view text, std::size_t from, std::string_view rest) {
  const auto reach = text.substr(0, from + kFarthestRest);
  const auto start = rest.substr(0, kTellingLength);
  auto at = reach.find(start, from);
  while (at != std::string_view::npos && start.size() < kTellingLength &&
         !starts_line_of_code(text, at))
    at = reach.find(start, at + 1);
  return at;
}

}  // namespace

void WrappedSecrets::look_at_run(std::string_view text, Range run, const PatternSet& patterns,
                                 bool goes_on, Ranges& found) {
  const auto line = text.substr(run.begin, run.end - run.begin);
  if (line.size() > kWidestLine || text.substr(run.end).starts_with('=')) return;
  const bool is_hex = std::ranges::all_of(
      line, [](char c) { return is_digit(c) || (c >= 'a' && c <= 'f') || (c >= 'A' && c <= 'F'); });
  // A pattern starts with a group, and most widths are of whole groups.
  const auto step = std::gcd(line.size(), is_hex ? std::size_t{2} : kGroupSize);
  for (auto size = step; size <= line.size(); size += step) {
    rests_.clear();
    patterns.find_rests(line.substr(line.size() - size), rests_);
    if (rests_.empty()) continue;
    const Range head{run.end - size, run.end};
    for (const auto rest : rests_) watches_.push_back({rest, head, run.end, size});
    // Four hex digits say too little: a checksum would often end in them.
    if (size >= kTellingLength || (goes_on && size >= kGroupSize && !is_hex))
      add_range(found, head.begin, head.end);
  }
}

void WrappedSecrets::follow(std::string_view text, Watch& watch, Ranges& found) {
  while (!watch.rest.empty()) {
    const auto at = find_rest(text, watch.from, watch.rest);
    if (at == std::string_view::npos) return;
    const auto size = static_cast<std::size_t>(
        std::ranges::mismatch(watch.rest, text.substr(at)).in1 - watch.rest.begin());
    if (watch.head.end > 0) add_range(found, watch.head.begin, watch.head.end);
    add_range(found, at, at + size);
    watch = {watch.rest.substr(size), {}, at + size, watch.seen + size};
  }
}

void WrappedSecrets::find(std::string_view text, const PatternSet& patterns, bool goes_on,
                          Ranges& found) {
  for (auto run = next_wide_run(text, 0); run.end > 0; run = next_wide_run(text, run.end))
    look_at_run(text, run, patterns, goes_on, found);
  if (watches_.empty()) return;
  for (auto& watch : watches_) {
    follow(text, watch, found);
    watch = {watch.rest, {}, 0, watch.seen, watch.age + 1};
  }
  std::erase_if(watches_, [](const Watch& watch) {
    const bool is_telling = std::min(watch.seen, watch.rest.size()) >= kTellingLength;
    return watch.rest.empty() || watch.age > (is_telling ? kOldestWatch : 1);
  });
}

}  // namespace stoker::journal::masking
