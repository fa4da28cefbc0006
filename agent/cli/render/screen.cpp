#include "agent/cli/render/screen.hpp"

#include <array>

#include "agent/cli/render/table.hpp"
#include "agent/job/log_line.hpp"
#include "common/text/escape_sequences.hpp"
#include "platform/console.hpp"
#include "platform/system.hpp"

namespace stoker::cli {
namespace {

constexpr std::size_t kFoldedLinesKept = 50;
constexpr std::size_t kMostStatusLines = 8;

// A job may colour its text, but not move the cursor, retitle the window or the like.
std::string with_only_colours(std::string_view line) {
  std::string safe;
  bool has_colour = false;
  while (!line.empty()) {
    const auto is_sequence = line.front() == '\x1b';
    const auto piece = line.substr(0, is_sequence ? length_of_escape_sequence(line) : 1);
    line.remove_prefix(piece.size());
    const bool is_colour = piece.starts_with("\x1b[") && piece.ends_with('m') &&
                           piece.find_first_not_of("0123456789;:", 2) == piece.size() - 1;
    has_colour = has_colour || is_colour;
    if (is_colour || piece == "\t" || static_cast<unsigned char>(piece.front()) >= ' ')
      safe += piece;
  }
  return has_colour ? safe + "\x1b[0m" : safe;
}

std::string styled(std::string_view line) {
  struct Style {
    std::string_view tag;
    std::string_view label;
    std::string_view codes;
  };
  constexpr std::array kStyles{Style{"##[error]", "Error: ", "1;31"},
                               Style{"##[warning]", "Warning: ", "33"},
                               Style{"##[notice]", "Notice: ", "36"},
                               Style{"##[debug]", "Debug: ", "2"}, Style{"[command]", "", "34"}};
  for (const auto& style : kStyles) {
    if (line.starts_with(style.tag))
      return painted(style.codes,
                     concat(style.label, with_only_colours(line.substr(style.tag.size()))));
  }
  return with_only_colours(line);
}

std::string as_plain_text(std::string_view line) {
  std::string buffer;
  return printable(without_escape_sequences(line, buffer));
}

}  // namespace

bool is_colourful() {
  static const bool kIsColourful = platform::output_is_terminal() &&
                                   platform::environment().get("NO_COLOR").empty() &&
                                   platform::environment().get("TERM") != "dumb";
  return kIsColourful;
}

std::string painted(std::string_view codes, std::string_view text) {
  return is_colourful() ? concat("\x1b[", codes, "m", text, "\x1b[0m") : std::string(text);
}

Option Screen::option() {
  return {"--unfold", "", "On a terminal, also show the lines inside groups"};
}

Screen::Screen(const Arguments& arguments, bool names_jobs)
    : names_jobs_(names_jobs), is_rich_(is_colourful()), folds_(!arguments.has("--unfold")) {}

void Screen::write(const Job& job, std::string_view text, std::string& out) const {
  if (names_jobs_) out += painted("2", concat("[", job.name, "] "));
  out.append(text).append("\n");
}

void Screen::take(Job& job, std::string_view line, std::string& out) const {
  constexpr std::string_view kGroup = "##[group]";
  if (!is_rich_) return write(job, line, out);
  line = without_timestamp(line);
  if (line.starts_with(kGroup) || line == "##[endgroup]") {
    job.is_folding = folds_ && line.starts_with(kGroup);
    job.folded.clear();
    if (!line.starts_with(kGroup)) return;
    job.activity = as_plain_text(line.substr(kGroup.size()));
    return write(job, painted("1", concat(folds_ ? "▸ " : "▾ ", job.activity)), out);
  }
  // An error opens its group, and a warning shows through it.
  if (job.is_folding && line.starts_with("##[error]")) {
    job.is_folding = false;
    for (const auto& earlier : std::exchange(job.folded, {})) write(job, styled(earlier), out);
  }
  if (!job.is_folding || line.starts_with("##[warning]")) return write(job, styled(line), out);
  job.folded.emplace_back(line);
  if (job.folded.size() > kFoldedLinesKept) job.folded.pop_front();
}

std::string Screen::step_aside() {
  const auto lines = std::exchange(status_lines_, 0);
  return lines == 0 ? "" : concat("\r\x1b[", lines, "A\x1b[J");
}

// They are not let wrap, so their number says how far up the next text must begin.
std::string Screen::with_status_lines(std::string_view text) {
  auto out = concat(step_aside(), text);
  for (const auto& [number, job] : jobs_) {
    auto line = concat(painted("33", "● "), painted("1", job.name), "  ", job.activity, "  ",
                       painted("2", job.folded.empty() ? "" : as_plain_text(job.folded.back())));
    const bool is_last = ++status_lines_ == kMostStatusLines && jobs_.size() > kMostStatusLines;
    if (is_last) line = concat("and ", jobs_.size() - kMostStatusLines + 1, " more");
    out += concat("\x1b[?7l", line, "\x1b[?7h\n");
    if (is_last) break;
  }
  return out;
}

std::string Screen::show(std::int64_t job, std::string_view name, std::string_view bytes) {
  if (!is_rich_ && !names_jobs_) return std::string(bytes);
  const auto [entry, is_new] = jobs_.try_emplace(job);
  auto& shown = entry->second;
  std::string out;
  if (is_new) {
    shown.name = printable(name);
    if (!names_jobs_) out = painted("1;4", shown.name) + "\n";
  }
  while (const auto halves = split_once(bytes, "\n")) {
    take(shown, shown.partial_line += halves->before, out);
    shown.partial_line.clear();
    bytes = halves->after;
  }
  shown.partial_line += bytes;
  return is_rich_ ? with_status_lines(out) : out;
}

std::string Screen::end(std::int64_t job) {
  return jobs_.erase(job) > 0 && is_rich_ ? with_status_lines("") : "";
}

}  // namespace stoker::cli
