#pragma once

#include "agent/diagnosis/findings.hpp"
#include "agent/diagnosis/stop.hpp"
#include "agent/diagnosis/usual_lines.hpp"

namespace stoker::diagnosis {

// In a job's log, above the indented lines of its digest.
inline constexpr std::string_view kDigestHeading = "Why this job failed";

// Reads a log and says why it failed.
class LogScanner {
 public:
  // In a whole job, it takes the first step with an error that says something of itself. In a step
  // that is known to have failed, the part of a composite action that says the most.
  enum class Span : std::uint8_t { job, step };

  explicit LogScanner(std::vector<Rule> rules, Span span = Span::job)
      : findings_(std::move(rules)), span_(span) {}

  // All of the step's, which may be none. No other line then passes for a timeout or a
  // cancellation. Without this, a timeout counts unless the process went on to exit.
  void know_stops(const std::vector<Stop>& stops);
  // Whole lines of a run that passed, before any is fed. What it printed too is discounted.
  void know_success(std::string_view lines);
  // Whole lines, with or without timestamps.
  void feed(std::string_view lines);
  // Nothing if no line speaks of a failure.
  std::optional<Diagnosis> finish(bool memory_ran_out = false);

 private:
  struct Candidate {
    bool has_error = false;
    std::int64_t exit_code = 0;
    Findings::Verdict verdict;
  };

  std::string_view cleaned(std::string_view line);
  void read(std::string_view line);
  void look_at(std::string_view line);
  void release_group();
  void end_step();

  Findings findings_;
  UsualLines usual_;
  Span span_;
  std::optional<Strings> stops_;  // As lines of the log.
  Strings excused_stops_;
  std::string plain_;
  // A group that is named "Run ...". It may turn out to be a step's heading, which quotes its
  // script.
  Strings held_group_;

  std::string step_;
  bool is_in_digest_ = false;
  bool has_error_ = false;
  std::int64_t exit_code_ = 0;
  std::optional<Candidate> best_;
};

// For a person, a line each.
Strings describe(const Diagnosis& digest);

}  // namespace stoker::diagnosis
