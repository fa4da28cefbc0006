#include "tests/e2e/isolation/levels.hpp"

namespace stoker::testing {
namespace {

TEST_P(AtEachLevel, AHeldJobIsReachedAndARetryLeavesOnlyTheFailedTrysLog) {
  const std::string_view steps = R"~(
    steps:
      - run: |
          test -e mended || echo "::add-mask::$((6 * 7))nd-word"
          echo "> $((6 * 7))nd-word"
          try=$(test -e mended && echo good || echo bad)
          echo "$try summary" >> "$GITHUB_STEP_SUMMARY"
          echo "::warning::$try note"
          test -e mended)~";
  auto held = start_job(steps, {"--hold-on-failure"});
  ASSERT_TRUE(daemon_->wait_for("Holding local-1")) << daemon_->output();

  if (denies_access()) {
    const auto other = submit(R"~(
    steps:
      - run: cat "$BOX"/runner/holds/* "$BOX"/runner/jobs/local-1/events.jsonl || echo "> closed")~");
    EXPECT_EQ(other.seen(), "closed");
    EXPECT_THAT(other.output, Not(HasSubstr("step_held")));
    write_job(steps);  // A retry reads it again.
  }

  const auto visit = stoker({"shell", "1", "--", "sh", "-c", "touch mended; echo only-here"});
  ASSERT_EQ(visit.output, "only-here\n");
  ASSERT_EQ(stoker({"retry", "1"}).exit_code, 0);
  const auto result = finish_job(held);
  EXPECT_EQ(result.exit_code, 0) << result.output;
  EXPECT_EQ(result.seen(), "***|***");
  EXPECT_THAT(result.output, HasSubstr("bad note"));
  EXPECT_THAT(result.output, Not(HasSubstr("only-here")));

  const auto job = stoker({"jobs", "1", "--json"}).output;
  for (const auto* kept : {"good summary", "good note", "passed after a retry"})
    EXPECT_THAT(job, HasSubstr(kept));
  for (const auto* forgotten : {"bad summary", "bad note", "exit code 1"})
    EXPECT_THAT(job, Not(HasSubstr(forgotten)));
}

}  // namespace
}  // namespace stoker::testing
