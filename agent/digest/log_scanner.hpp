#pragma once

#include "agent/digest/findings.hpp"

namespace stoker::digest {

// Reads a job's log, or one step's, and says why it failed. Of the steps that logged an error, it
// takes the first of those that say the most.
class LogScanner {
 public:
  explicit LogScanner(std::vector<Rule> rules) : findings_(std::move(rules)) {}

  // Whole lines, with or without timestamps.
  void feed(std::string_view lines);
  // Nothing if no line speaks of a failure.
  std::optional<Digest> finish(bool memory_ran_out = false);

 private:
  struct Candidate {
    bool has_error = false;
    std::int64_t exit_code = 0;
    Findings::Verdict verdict;
  };

  void read(std::string_view line);
  void look_at(std::string_view line);
  void release_group();
  void end_step();

  Findings findings_;
  std::string plain_;
  // A group that is named "Run ...". It may turn out to be a step's heading, which quotes its
  // script.
  Strings held_group_;

  std::string step_;
  bool has_error_ = false;
  std::int64_t exit_code_ = 0;
  std::optional<Candidate> best_;
};

// For a person, a line each.
Strings describe(const Digest& digest);

}  // namespace stoker::digest
