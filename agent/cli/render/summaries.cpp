#include "agent/cli/render/summaries.hpp"

#include <algorithm>

#include "agent/cli/render/screen.hpp"
#include "agent/cli/render/table.hpp"
#include "agent/journal/reader.hpp"

namespace stoker::cli {

std::string summaries_of(const std::vector<history::JobRecord>& jobs, const Path& journals) {
  constexpr std::size_t kMostLines = 200;
  std::string text;
  for (const auto& job : jobs) {
    if (job.started_at.empty()) continue;
    const auto transcript =
        journal::read_transcript(journal::JobFolder(journals / job.id()), journal::Summaries::kept);
    if (!transcript) continue;
    std::string markdown;
    for (const auto& step : transcript->steps) {
      if (!trim(step.summary).empty())
        markdown += concat(markdown.empty() ? "" : "\n", trim_end(step.summary), "\n");
    }
    if (markdown.empty()) continue;
    text += concat("\n", painted("1", concat("Summary of ", printable(job.name))), "\n");
    const auto lines = split_lines(markdown);
    for (std::size_t i = 0; i < std::min(lines.size(), kMostLines); ++i)
      text += concat(lines[i].empty() ? "" : "  ", printable(lines[i]), "\n");
    if (lines.size() > kMostLines)
      text += concat("  (", lines.size() - kMostLines, " more lines. --report has them all.)\n");
  }
  return text;
}

}  // namespace stoker::cli
