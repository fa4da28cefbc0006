#include "agent/worker/output/problem_matcher.hpp"

#include <algorithm>

namespace stoker::worker {

// From the last pattern back, so that each sees what the one before it made of the previous line.
Result<std::optional<ProblemMatcher::Problem>> ProblemMatcher::match(std::string_view line,
                                                                     Progress& progress) {
  progress.resize(patterns_.size() - 1);
  for (auto i = patterns_.size(); i-- > 0;) {
    auto so_far = i == 0 ? std::optional(Problem()) : std::exchange(progress[i - 1], std::nullopt);
    if (!so_far) continue;
    auto& pattern = patterns_[i];
    STOKER_LET(found, pattern.regex.search(line));
    if (!found) continue;

    auto problem = *so_far;
    for (std::size_t field = 0; field < problem.size(); ++field) {
      if (const auto group = pattern.groups.at(field))
        problem.at(field) = pattern.regex.group(*group);
    }
    if (i < progress.size()) {
      progress[i] = std::move(problem);
      continue;
    }
    std::ranges::fill(progress, std::nullopt);
    if (pattern.loops) progress.back() = std::move(so_far);
    for (const auto field : {kSeverity, kFromPath}) {
      if (problem.at(field).empty()) problem.at(field) = defaults_.at(field);
    }
    return std::optional(std::move(problem));
  }
  return std::optional<Problem>();
}

}  // namespace stoker::worker
