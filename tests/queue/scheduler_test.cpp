#include "agent/queue/local/scheduler.hpp"

#include <gmock/gmock.h>

#include <random>

#include "agent/queue/local/submission_encoding.hpp"
#include "common/json.hpp"
#include "platform/secrets.hpp"
#include "tests/support/results.hpp"
#include "tests/workflow/submissions.hpp"

namespace stoker::queue {
namespace {

using workflow::file_of;
using workflow::kFailure;
using workflow::kSuccess;
using workflow::submission_of;

constexpr std::string_view kSuperseding = "concurrency: {group: CI, cancel-in-progress: true}";
constexpr std::string_view kMessage =
    "Canceling since a higher priority waiting request for CI exists";

// A scheduler with as many slots as it has jobs for.
class Bench {
 public:
  // With `restarts`, each step is taken by a new scheduler.
  explicit Bench(bool restarts) : restarts_(restarts) {}

  [[nodiscard]] std::string database() const { return (box_.path() / "queue.db").string(); }

  void submit(workflow::Submission submission) {
    const auto runs = next().submit({std::move(submission)});
    ASSERT_TRUE(runs) << runs.error().one_line();
    take_all();
  }

  // An unwanted job ends as cancelled, whatever `result` is.
  void end(std::int64_t job, JobResult result = kSuccess) {
    if (unwanted_.contains(job)) result = {Conclusion::cancelled, unwanted_.at(job)};
    EXPECT_TRUE(next().complete(job, true, result));
    take_all();
  }

  void cancel_waiting(std::int64_t job) {
    EXPECT_TRUE(next().complete(job, false, {Conclusion::cancelled}));
    take_all();
  }

  [[nodiscard]] std::vector<history::JobRecord> running() {
    return history_->local_jobs_in(history::JobState::running).value();
  }
  [[nodiscard]] std::string reason_of(std::int64_t job) {
    return history_->job(job)->value().result.value_or(JobResult()).reason;
  }

  // Such as "a=success b=running: " and the run's conclusion.
  [[nodiscard]] std::string state_of(std::int64_t number) {
    const auto run = history_->run(number)->value();
    Strings parts;
    for (const auto& job : run.jobs) {
      auto state = job.result ? name_of(job.result->conclusion) : name_of(job.state);
      if (!job.result && unwanted_.contains(job.number)) state = "unwanted";
      parts.push_back(concat(job.key, "=", state));
    }
    return concat(join(parts, " "), run.conclusion ? concat(": ", name_of(*run.conclusion)) : "");
  }

  void take_all() {
    if (!scheduler_) next();
    while (scheduler_->take().value()) continue;
    for (const auto& job : scheduler_->take_unwanted()) unwanted_[job.number] = job.reason;
  }

 private:
  Scheduler& next() {
    if (scheduler_ && !restarts_) return *scheduler_;
    scheduler_.reset();
    history_.reset();
    history_.emplace(history::Database::open(database()).value());
    scheduler_.emplace(*history_, 0);
    // It must work out again which are unwanted.
    unwanted_.clear();
    EXPECT_TRUE(scheduler_->running());
    return *scheduler_;
  }

  testing::Sandbox box_;
  bool restarts_;
  std::optional<history::Database> history_;
  std::optional<Scheduler> scheduler_;
  std::map<std::int64_t, std::string> unwanted_;
};

class Concurrency : public ::testing::TestWithParam<bool> {
 protected:
  Bench context_{GetParam()};
};

INSTANTIATE_TEST_SUITE_P(WithRestarts, Concurrency, ::testing::Bool());

TEST_P(Concurrency, OneRunsOneWaitsAndANewerOneTakesTheWaitingPlace) {
  for (const auto* group : {"ci", "Ci", "CI"})
    context_.submit(submission_of("a: {RUN}\nb: {RUN, needs: a, if: always()}",
                                  concat("concurrency: ", group)));
  EXPECT_EQ(context_.state_of(1), "a=running");
  EXPECT_EQ(context_.state_of(2), "a=cancelled b=cancelled: cancelled");
  EXPECT_EQ(context_.reason_of(2), kMessage);
  context_.end(1);
  EXPECT_EQ(context_.state_of(3), "a=pending");
  context_.end(context_.running().at(0).number);
  EXPECT_EQ(context_.state_of(1), "a=success b=success: success");
  EXPECT_EQ(context_.state_of(3), "a=running");
}

TEST_P(Concurrency, AGroupBelongsToItsRepository) {
  auto submission = submission_of("a: {RUN}", kSuperseding);
  context_.submit(submission);
  submission.github = Object{{"event_name", "push"}, {"repository", "octo/other"}};
  context_.submit(submission);
  EXPECT_EQ(context_.running().size(), 2U);
  EXPECT_EQ(context_.state_of(1), "a=running");
}

TEST_P(Concurrency, ACancelledRunKeepsItsPlaceWhileItsAlwaysJobsRun) {
  const auto submission = submission_of(R"(
    work: {RUN}
    watch: {RUN, if: always()}
    next: {RUN, needs: work}
    tidy: {RUN, needs: work, if: cancelled()}
    report: {RUN, needs: work, if: '!cancelled()'})",
                                        kSuperseding);
  context_.submit(submission);
  context_.submit(submission);
  EXPECT_EQ(context_.state_of(1), "work=unwanted watch=running");
  context_.end(1);
  EXPECT_EQ(context_.reason_of(1), kMessage);
  context_.end(2);
  EXPECT_EQ(context_.state_of(2), "work=pending watch=pending");
  context_.end(context_.running().at(0).number, kFailure);
  EXPECT_EQ(context_.state_of(1),
            "work=cancelled watch=success next=skipped tidy=failure report=skipped: cancelled");
  EXPECT_EQ(context_.state_of(2), "work=running watch=running");
}

TEST_P(Concurrency, AJobsGroupCancelsOnlyThatJob) {
  const auto submission = submission_of(R"(
    test: {RUN}
    deploy: {RUN, concurrency: {group: CI, cancel-in-progress: true}})");
  context_.submit(submission);
  context_.submit(submission);
  EXPECT_EQ(context_.state_of(1), "test=running deploy=unwanted");
  EXPECT_EQ(context_.state_of(2), "test=running deploy=pending");
  context_.end(2);
  EXPECT_EQ(context_.state_of(2), "test=running deploy=running");
}

TEST_P(Concurrency, WithQueueMaxAllWaitInOrderAndOneCanBeCancelled) {
  for (int run = 0; run < 4; ++run)
    context_.submit(submission_of("a: {RUN, concurrency: {group: CI, queue: max}}"));
  context_.cancel_waiting(2);
  context_.end(1);
  EXPECT_EQ(concat(context_.state_of(2), ", ", context_.state_of(3), ", ", context_.state_of(4)),
            "a=cancelled: cancelled, a=running, a=pending");
}

TEST_P(Concurrency, AWaitingRunsJobsDoNotYetCancelOthers) {
  const auto submission = submission_of(
      "a: {RUN, concurrency: {group: inner, cancel-in-progress: true}}", "concurrency: outer");
  context_.submit(submission);
  context_.submit(submission);
  EXPECT_EQ(context_.state_of(1), "a=running");
  context_.end(1);
  EXPECT_EQ(context_.state_of(2), "a=running");
}

TEST(Groups, TheHundredAndFirstInAQueueIsTurnedAway) {
  std::vector<GroupMember> members;
  for (int run = 0; run < 102; ++run)
    join_group(members, run, {.group = "g", .lets_others_wait = true});
  EXPECT_EQ(members.at(100).state.cancellation, "");
  EXPECT_EQ(members.at(101).state.cancellation, "100 others are already waiting for the group g.");
}

TEST(Scheduler, KeepsMoreRunsGoingThanItHoldsInMemory) {
  Bench context(false);
  constexpr int kRuns = 40;
  for (int run = 0; run < kRuns; ++run)
    context.submit(submission_of("a: {RUN}\nb: {RUN, needs: a}"));
  for (int job = 1; job <= 2 * kRuns; ++job) context.end(job);
  for (int run = 1; run <= kRuns; ++run)
    EXPECT_EQ(context.state_of(run), "a=success b=success: success");
}

void end_any_job(Bench& one, Bench& other, std::mt19937& random) {
  const auto job = one.running().at(random() % one.running().size()).number;
  const auto result = random() % 4 == 0 ? kFailure : kSuccess;
  for (auto* context : {&one, &other}) context->end(job, result);
}

// Whatever the order of results and newer runs, a restart at every step changes nothing.
TEST(Scheduler, ARestartNeverChangesThePlan) {
  auto submission = submission_of(R"(
    first: {RUN, strategy: {max-parallel: 2, matrix: {n: [1, 2, 3]}}}
    calls: {uses: ./called.yml, if: '!cancelled()', with: {n: '${{ matrix.n }}'}, strategy: {matrix: {n: [1, 2]}}}
    rescue: {uses: ./called.yml, with: {n: 3}, needs: first, if: failure() || cancelled()}
    last: {RUN, needs: [first, calls], if: always(), concurrency: last, strategy: {matrix: {n: [1, 2]}}})");
  submission.files.push_back(file_of("./called.yml", R"(
    on: {workflow_call: {inputs: {n: {type: number}}}}
    concurrency: {group: 'called-${{ inputs.n }}', cancel-in-progress: '${{ inputs.n == 1 }}'}
    jobs:
      build: {RUN}
      undo: {RUN, needs: build, if: cancelled(), strategy: {matrix: {m: [1]}}}
      ship: {RUN, needs: build, continue-on-error: true})"));
  constexpr int kRuns = 3;
  for (unsigned seed = 0; seed < 6; ++seed) {
    std::mt19937 random(seed);
    Bench steady(false);
    Bench restarted(true);
    for (int runs = 0; runs < kRuns || !steady.running().empty();) {
      if (runs == 0 || (runs < kRuns && (steady.running().empty() || random() % 3 == 0))) {
        ++runs;
        for (auto* context : {&steady, &restarted}) context->submit(submission);
      } else {
        end_any_job(steady, restarted, random);
      }
      for (int run = 1; run <= runs; ++run)
        ASSERT_EQ(restarted.state_of(run), steady.state_of(run)) << "seed " << seed;
    }
    for (int run = 1; run <= kRuns; ++run)
      EXPECT_THAT(steady.state_of(run), ::testing::HasSubstr(": ")) << "seed " << seed;
  }
}

// Puts it in the place of the first run's, in the form that the first release wrote.
void store_as_first_release(const Bench& context, const workflow::Submission& submission) {
  auto json = parse_json(encode(submission)).value();
  ASSERT_EQ(json.erase("is_strict"), 1U);
  const auto sealed = platform::seal_secret(dump_json(json));
  ASSERT_TRUE(sqlite::Database::open(context.database())
                  ->execute("UPDATE runs SET submission = ? WHERE number = 1", {*sealed}));
}

TEST(Scheduler, ARunOfTheFirstReleaseKeepsTheRulesThatAcceptedIt) {
  const auto refused_now = submission_of(
      "a: {RUN, continue-on-error: '${{ matrix.none }}', permissions: {other: read}}\n"
      "b: {RUN, needs: a, timeout-minutes: '${{ vars.NONE }}', snapshot: {}}",
      concat("name: On ${{ github.ref }}\nconcurrency: ", std::string(401, 'g')));
  ASSERT_FALSE(workflow::Planner::create(refused_now, ""));
  Bench context(true);
  context.submit(submission_of("a: {RUN}\nb: {RUN, needs: a}", "concurrency: CI"));
  store_as_first_release(context, refused_now);
  context.end(1);
  EXPECT_EQ(context.state_of(1), "a=success b=running");
  context.end(2);
  EXPECT_EQ(context.state_of(1), "a=success b=success: success");
}

TEST(Scheduler, ARunOfTheFirstReleaseWithTooManyWrittenJobsGoesOn) {
  std::string jobs = concat("a: {RUN}\nj0: &job {RUN, if: false, strategy: {matrix: {n: [",
                            join(Strings(250, "1"), ","), "]}}}");
  for (int i = 1; i <= 40; ++i) jobs += concat("\nj", i, ": *job");
  ASSERT_FALSE(workflow::Planner::create(submission_of(jobs), ""));
  Bench context(true);
  context.submit(submission_of("a: {RUN}"));
  store_as_first_release(context, submission_of(jobs));
  context.end(1);
  EXPECT_THAT(context.state_of(1), ::testing::StartsWith("a=success j0=skipped"));
  EXPECT_THAT(context.state_of(1), ::testing::EndsWith(": success"));
}

TEST(Scheduler, ARunOfTheFirstReleaseThatCannotBePlannedFailsAndSaysWhy) {
  Bench context(true);
  context.submit(submission_of("a: {RUN}"));
  store_as_first_release(context,
                         submission_of("a: {RUN, strategy: {matrix: {n: [1], include: [{}]}}}"));
  context.end(1);
  EXPECT_EQ(context.state_of(1), "a=failure: failure");
  EXPECT_THAT(context.reason_of(1), ::testing::HasSubstr("none empty"));
}

TEST(Scheduler, ARunOfThisReleaseKeepsGitHubsRulesAfterARestart) {
  Bench context(true);
  context.submit(submission_of("a: {RUN}\nb: {RUN, needs: a, timeout-minutes: '${{ vars.NO }}'}"));
  context.end(1);
  EXPECT_EQ(context.state_of(1), "a=success b=failure: failure");
}

TEST(Scheduler, ADamagedSubmissionFailsItsRunAndFreesItsGroup) {
  Bench context(true);
  for (int run = 0; run < 2; ++run) context.submit(submission_of("a: {RUN}", "concurrency: CI"));
  const auto sealed = platform::seal_secret("{");
  ASSERT_TRUE(sqlite::Database::open(context.database())
                  ->execute("UPDATE runs SET submission = ? WHERE number = 1", {*sealed}));
  context.end(1);
  EXPECT_EQ(context.state_of(1), "a=failure: failure");
  EXPECT_EQ(context.state_of(2), "a=running");
}

}  // namespace
}  // namespace stoker::queue
