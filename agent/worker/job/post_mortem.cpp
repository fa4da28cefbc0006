#include "agent/worker/job/post_mortem.hpp"

#include <algorithm>

#include "agent/diagnosis/exit_codes.hpp"
#include "agent/diagnosis/log_scanner.hpp"
#include "agent/fetch/cache/free_space.hpp"
#include "platform/health.hpp"
#include "platform/job_limits.hpp"

namespace stoker::worker {
namespace {

// Of the step's log, from its end. It bounds how long a failed job keeps its slot.
constexpr std::uint64_t kMostBytesRead = std::uint64_t{16} * 1024 * 1024;
constexpr std::size_t kLastBytesKept = 8192;
constexpr std::int64_t kKilledBySignal = 137;

Result<> scan(journal::Reader& reader, std::uint64_t size,
              const std::vector<journal::LogRange>& ranges, diagnosis::LogScanner& scanner,
              std::string& last_lines) {
  const auto length_of = [&](const journal::LogRange& range) {
    return std::min(range.end, size) - std::min(range.begin, size);
  };
  std::uint64_t left = 0;
  for (const auto& range : ranges) left += length_of(range);
  for (const auto& range : ranges) {
    const auto skipped = std::min(length_of(range), left - std::min(left, kMostBytesRead));
    left -= length_of(range);
    reader.seek(range.begin + skipped);
    while (true) {
      STOKER_LET(lines, reader.next(range.end));
      if (lines.empty()) break;
      scanner.feed(lines);
      last_lines += lines;
      last_lines.erase(0, last_lines.size() - std::min(last_lines.size(), kLastBytesKept));
    }
  }
  return success();
}

// The diagnosis does without what cannot be read.
void learn_success(journal::Reader& reader, diagnosis::LogScanner& scanner) {
  while (reader.cursor() < diagnosis::UsualLines::kMostBytes) {
    const auto lines = reader.next();
    if (!lines || lines->empty()) return;
    scanner.know_success(*lines);
  }
}

}  // namespace

PostMortem::PostMortem(const WorkOrder& order, journal::Reader& lines, journal::EventReader& events,
                       std::optional<journal::Reader>& last_success, Adviser adviser)
    : order_(order),
      lines_(lines),
      events_(events),
      last_success_(last_success),
      adviser_(std::move(adviser)),
      earlier_memory_kills_(platform::count_memory_kills()) {}

void PostMortem::note_failure() {
  if (shortage_.empty()) shortage_ = fetch::shortage_for_jobs(order_.settings);
  if (const auto limit = order_.settings.process_limit;
      shortage_.empty() && limit > 0 && platform::has_reached_process_limit())
    shortage_ = concat("The job reached its process_limit of ", limit, " processes and threads.");
}

Result<std::optional<Diagnosis>> PostMortem::read_back(JobLog& log, Conclusion conclusion) {
  STOKER_TRY(log.writer.flush());
  STOKER_LET(transcript, journal::read_transcript(events_));
  const auto& steps = transcript.steps;
  if (steps.empty()) return std::optional<Diagnosis>();
  const auto found = std::ranges::find_if(steps, [&](const journal::StepRecord& step) {
    // A worker that died has left its step unfinished, and only a later one says why.
    return order_.cause_of_death.empty() ? step.conclusion == conclusion
                                         : step.kind == journal::StepKind::recovery;
  });
  const auto& step = found == steps.end() ? steps.back() : *found;

  STOKER_LET(rules, diagnosis::read_rules(order_.settings.failure_rules, "failure_rules"));
  diagnosis::LogScanner scanner(std::move(rules), diagnosis::LogScanner::Span::step);
  scanner.know_stops(log.stops[step.number]);
  if (last_success_ && conclusion == Conclusion::failure) learn_success(*last_success_, scanner);
  auto last_try = step.log;
  for (auto& range : last_try)
    range.begin = std::clamp(log.last_retries[step.number], range.begin, range.end);
  STOKER_TRY(scan(lines_, log.writer.log_size(), last_try, scanner, last_lines_));
  for (const auto& stop : log.stops[step.number]) {
    if (!stop.is_in_log) scanner.feed(concat("##[error]", stop.message, "\n"));
  }
  // Only with a limit does a job have a cgroup, and thus a count, of its own.
  const bool any_was_killed = platform::count_memory_kills() > earlier_memory_kills_;
  const bool memory_ran_out =
      any_was_killed && order_.settings.memory_limit > 0 && order_.cause_of_death.empty();
  auto diagnosis = scanner.finish(memory_ran_out);
  if (any_was_killed && diagnosis &&
      diagnosis->explanation.ends_with(diagnosis::explain_exit_code(kKilledBySignal, false)))
    diagnosis->explanation +=
        " The system did kill a program for that reason meanwhile, though perhaps another job's.";
  if (!diagnosis && conclusion == Conclusion::failure)
    diagnosis = {
        .rule = diagnosis::kSilentRule,
        .explanation = concat("No line of its log speaks of a failure.", memory_ran_out ? " " : "",
                              diagnosis::explain_exit_code(0, memory_ran_out))};
  if (diagnosis) diagnosis->step = step.name;
  return diagnosis;
}

std::optional<Diagnosis> PostMortem::explain(StepLog& log, Conclusion conclusion) {
  if (!shortage_.empty()) log.warning(shortage_);
  auto diagnosis = read_back(log.job(), conclusion);
  if (!diagnosis) log.info(diagnosis.error().during("Cannot tell why the job failed").one_line());
  if (!diagnosis || !*diagnosis) return std::nullopt;
  // A later step may have masked what this one printed, and colours may have hidden a secret.
  auto& found = **diagnosis;
  for (auto* lines : {&found.failure_lines, &found.failure_captures, &found.failure_context}) {
    for (auto& line : *lines) line = log.masked(line);
  }
  found.explanation = log.masked(found.explanation);
  if (!shortage_.empty()) found.explanation = trim(concat(found.explanation, " ", shortage_));
  if (conclusion == Conclusion::failure) {
    if (adviser_)
      found.explanation = trim(concat(found.explanation, " ", log.masked(adviser_(last_lines_))));
    log.info(diagnosis::kDigestHeading);
    for (const auto& line : diagnosis::describe(found)) log.info("  " + line);
  }
  return std::move(found);
}

}  // namespace stoker::worker
