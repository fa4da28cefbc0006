#include <gmock/gmock.h>

#include <random>

#include "agent/workflow/planner.hpp"
#include "tests/support/results.hpp"
#include "tests/workflow/submissions.hpp"

namespace stoker::workflow {
namespace {

// Ends the jobs one at a time, and gives the planner's work for each job.
std::size_t visits_for_each_job(const Submission& submission, const JobResult& result) {
  auto planner = Planner::create(submission, "Linux").value();
  Progress progress;
  Strings changed;
  Strings running;
  std::size_t visits = 0;
  while (true) {
    const auto changes = planner.advance(progress, changed);
    visits += changes.visits;
    if (changes.conclusion) return visits / progress.jobs.size();
    record_unopposed(changes, progress);
    changed = changes.keys();
    for (const auto& job : changes.jobs) {
      if (!job.verdict) running.push_back(job.key);
    }
    if (!changes.empty()) continue;
    changed = {running.at(running.size() - 1)};
    running.pop_back();
    progress.jobs[changed.front()] = result;
  }
}

TEST(PlannerGrowth, EndingAJobCostsTheSameInARunOfAnySize) {
  constexpr int kJobs = 100;
  std::string side_by_side;
  std::string chain;
  Strings numbers;
  for (int i = 0; i < kJobs; ++i) {
    side_by_side += concat("j", i, ": {RUN}\n");
    chain += concat("j", i, ": {needs: j", i + 1, ", RUN}\n");
    numbers.push_back(concat(i));
  }
  chain += concat("j", kJobs, ": {RUN}");
  const auto matrix = concat("t: {RUN, strategy: {matrix: {n: [", join(numbers, ","), "]}}}");
  for (const auto& jobs : {side_by_side, chain, matrix}) {
    for (const auto& result : {kSuccess, kFailure})
      EXPECT_LE(visits_for_each_job(submission_of(jobs), result), 6U) << jobs;
  }
}

std::string summary_of(const Changes& changes) {
  auto text = concat(join(changes.keys(), " "), " ", changes.conclusion.has_value());
  for (const auto& job : changes.jobs)
    text += concat(" ", job.held, job.verdict ? name_of(job.verdict->conclusion) : "");
  return text;
}

// Admits or cancels a claim, or ends a job, and gives its key.
std::string change_something(Progress& progress, std::mt19937& random) {
  Strings claims;
  Strings jobs;
  for (const auto& [key, state] : progress.claims) {
    if (!state.released && state.cancellation.empty()) claims.push_back(key);
  }
  for (const auto& [key, result] : progress.jobs) {
    if (!result) jobs.push_back(key);
  }
  const auto pick = random() % (claims.size() + jobs.size());
  if (pick >= claims.size()) {
    const auto& key = jobs[pick - claims.size()];
    progress.jobs[key] = random() % 6 == 0 ? kFailure : kSuccess;
    return key;
  }
  auto& state = progress.claims[claims[pick]];
  if (random() % 10 == 0) {
    state.cancellation = "superseded";
  } else {
    state.admitted = true;
  }
  return claims[pick];
}

TEST(PlannerGrowth, LookingOnlyAtWhatHasChangedGivesTheSamePlan) {
  auto submission = submission_of(R"(
    a: {RUN, concurrency: a}
    b: {needs: a, uses: ./called.yml, strategy: {max-parallel: 2, matrix: {n: [1, 2, 3]}}}
    c: {RUN, concurrency: c, strategy: {matrix: {n: [1, 2]}}}
    d: {needs: [b, c], if: always(), RUN})",
                                  "concurrency: outer");
  submission.files.push_back(file_of("./called.yml", R"(
    on: workflow_call
    concurrency: inner
    jobs:
      x: {RUN, concurrency: x}
      y: {needs: x, RUN})"));
  for (unsigned seed = 0; seed < 30; ++seed) {
    std::mt19937 random(seed);
    auto told = Planner::create(submission, "Linux").value();
    auto untold = Planner::create(submission, "Linux").value();
    Progress progress;
    Strings changed;
    for (bool is_over = false; !is_over;) {
      const auto changes = told.advance(progress, changed);
      ASSERT_EQ(summary_of(changes), summary_of(untold.advance(progress))) << seed;
      record_unopposed(changes, progress);
      for (const auto& claim : changes.claims) progress.claims[claim.key].admitted = false;
      changed = changes.keys();
      is_over = changes.conclusion.has_value();
      if (changes.empty() && !is_over) changed.push_back(change_something(progress, random));
    }
  }
}

}  // namespace
}  // namespace stoker::workflow
