#include "common/text/suggestion.hpp"

#include <algorithm>
#include <numeric>

namespace stoker {
namespace {

constexpr std::size_t kLongestTypo = 64;

// Insertions, deletions, replacements and swaps of neighbours each count one.
std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> two_back(b.size() + 1);
  auto previous = two_back;
  auto row = two_back;
  std::iota(row.begin(), row.end(), 0);
  for (std::size_t i = 1; i <= a.size(); ++i) {
    two_back.swap(previous);
    previous.swap(row);
    row[0] = i;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      const std::size_t replace = previous[j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1);
      row[j] = std::min({replace, previous[j] + 1, row[j - 1] + 1});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
        row[j] = std::min(row[j], two_back[j - 2] + 1);
      }
    }
  }
  return row.back();
}

}  // namespace

const std::string* likely_meaning(std::string_view name, const Strings& known) {
  const auto typed = to_lower(name.substr(0, kLongestTypo));
  const std::string* closest = nullptr;
  std::size_t limit = std::clamp<std::size_t>(typed.size() / 3, 1, 3) + 1;
  for (const auto& candidate : known) {
    const auto distance = edit_distance(typed, to_lower(candidate.substr(0, kLongestTypo)));
    if (distance < limit) {
      limit = distance;
      closest = &candidate;
    }
  }
  return closest;
}

std::string suggest(std::string_view name, const Strings& known) {
  if (known.empty()) return {};
  if (const auto* meant = likely_meaning(name, known))
    return concat("Did you mean \"", *meant, "\"?");
  return concat("Use one of: ", join(known, ", "), ".");
}

}  // namespace stoker
