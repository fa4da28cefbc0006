#pragma once

#include <optional>
#include <vector>

#include "agent/journal/event.hpp"
#include "agent/journal/job_folder.hpp"

namespace stoker::journal {

// Reads a file of the journal while it grows, in whole lines. The file need not exist yet.
class Reader {
 public:
  explicit Reader(Path file, std::uint64_t cursor = 0) : path_(std::move(file)), cursor_(cursor) {}

  // Opens it now, for a process that will not be able to reach it by its path later.
  Result<> open();
  void seek(std::uint64_t cursor) { cursor_ = cursor; }

  // The next lines, valid until the next call. Empty when there are no more for now.
  // None of them reaches past `end`.
  Result<std::string_view> next(std::uint64_t end = UINT64_MAX);
  // Another reader that starts here goes on where this one is.
  [[nodiscard]] std::uint64_t cursor() const { return cursor_; }

 private:
  Path path_;
  std::uint64_t cursor_;
  std::optional<platform::File> file_;
  std::string buffer_;
};

// Reads a job's events while they grow, and passes over lines that are none.
class EventReader {
 public:
  explicit EventReader(const JobFolder& folder, std::uint64_t cursor = 0)
      : reader_(folder.events(), cursor) {}

  Result<> open() { return reader_.open(); }
  // Nothing when there are no more for now.
  Result<std::optional<Event>> next();
  // Another reader that starts here gives the event that this one gives next.
  [[nodiscard]] std::uint64_t cursor() const { return reader_.cursor() - lines_.size(); }

 private:
  Reader reader_;
  std::string_view lines_;
};

struct LogRange {
  std::uint64_t begin = 0;
  std::uint64_t end = UINT64_MAX;
};

struct StepRecord {
  int number = 0;
  std::string name;
  std::optional<Conclusion> conclusion;
  std::string started_at;
  std::string completed_at;
  std::string summary;
  platform::Usage usage;
  std::vector<LogRange> log;  // Several if it ran beside others.
  StepKind kind = StepKind::workflow;
};

// What a job's events add up to.
struct Transcript {
  std::vector<StepRecord> steps;  // In the order in which they began.
  std::vector<Annotated> annotations;
  std::optional<JobResult> result;
};

// They can take a megabyte for each step.
enum class Summaries : std::uint8_t { left_out, kept };

Result<Transcript> read_transcript(const JobFolder& folder,
                                   Summaries summaries = Summaries::left_out);
Result<Transcript> read_transcript(EventReader& events, Summaries summaries = Summaries::left_out);

}  // namespace stoker::journal
