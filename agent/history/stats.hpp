#pragma once

#include "agent/history/records.hpp"

// What ended jobs add up to. Pure. The members' names are those of the JSON: add, but never change.
namespace stoker::history {

// In milliseconds.
struct Spread {
  std::int64_t median = 0;
  std::int64_t p90 = 0;
  std::int64_t max = 0;
};

struct Tally {
  std::int64_t count = 0;
  std::int64_t success = 0;
  std::int64_t failure = 0;
  std::int64_t cancelled = 0;
  std::optional<double> failure_rate;  // Of those that were not cancelled.
  std::optional<Spread> waited_ms;     // A server does not say when it queued a job.
  std::optional<Spread> taken_ms;      // Of those that were not cancelled.
};

struct Point {
  std::int64_t job = 0;
  std::string at;
  Conclusion conclusion = Conclusion::success;
  std::optional<std::int64_t> waited_ms;
  std::optional<std::int64_t> taken_ms;
};

struct Period {
  std::string start;
  Tally tally;
};

struct JobStats {
  std::string repository;
  std::string workflow;
  std::string name;
  Tally tally;
  std::vector<Point> recent;
};

struct StepStats {
  std::string repository;
  std::string workflow;
  std::string job;
  std::string name;
  std::int64_t count = 0;
  Spread taken_ms;
  std::optional<double> trend;  // The later half's median over the earlier half's, less 1.
  std::vector<Point> recent;
};

struct RecurringCause {
  std::string what;
  std::string step;
  std::int64_t count = 0;  // Of jobs.
  std::int64_t runs = 0;
  std::string first_at;
  std::string last_at;
  std::vector<std::int64_t> jobs;  // The latest.
};

struct FlakyCommit {
  std::string sha;
  std::int64_t failed = 0;
  std::int64_t passed = 0;
};

struct FlakyJob {
  std::string repository;
  std::string workflow;
  std::string name;
  std::int64_t count = 0;
  std::vector<FlakyCommit> commits;  // The latest.
};

// Times are those at which jobs were queued. Series go from old to new, and in the other lists the
// worst is first.
struct Stats {
  std::optional<std::string> from;
  std::optional<std::string> to;
  bool is_cut = false;  // The limit was reached, so there may be older jobs.
  Tally total;
  std::int64_t period_seconds = 0;
  std::vector<Period> periods;
  std::vector<JobStats> jobs;
  std::vector<StepStats> steps;
  std::vector<RecurringCause> causes;
  std::vector<FlakyJob> flaky;
};

// `jobs` are oldest first, and were asked for with that limit.
Stats stats_of(const std::vector<TimedJob>& jobs, std::int64_t limit);

}  // namespace stoker::history
