#include "platform/files.hpp"
#include "tests/e2e/harness.hpp"

namespace stoker::testing {
namespace {

class Growth : public EndToEnd {
 protected:
  void SetUp() override { NOT_ON_WINDOWS("coreutils and Linux's limits"); }
};

TEST_F(Growth, WhatStepsLeaveBehindHasLimitsAndLaterStepsStillRun) {
  const auto result = run_job(R"~(
    steps:
      - run: printf '/a\n/b\n/a\n' >> "$GITHUB_PATH"; echo "=nameless" >> "$GITHUB_ENV"
        continue-on-error: true
      - run: seq -f '/%060.0f' 3000 >> "$GITHUB_PATH"
        continue-on-error: true
      - run: truncate -s 17M "$GITHUB_OUTPUT"
        continue-on-error: true
      - id: name
        run: printf 'long=%05000d\n' 0 >> "$GITHUB_OUTPUT"
      - name: ${{ steps.name.outputs.long }}
        run: echo "> ${PATH:0:6} ${{ join(env.*) }} $(env | grep -c '^=')")~");
  EXPECT_EQ(result.conclusion() + " " + result.seen(), "success /a:/b: nameless 0");
  EXPECT_THAT(result.errors(), HasSubstr("more than 128 KiB to PATH"));
  EXPECT_THAT(result.errors(), HasSubstr("holds 17825792 bytes, and the limit is 16 MiB"));
  EXPECT_THAT(result.steps(), HasSubstr("|" + std::string(1024, '0') + "=success"));
}

TEST_F(Growth, AJobWhoseOutputsAreTooLargeFailsAndSaysWhy) {
  write("ci.yml", R"~(
    on: push
    jobs:
      t:
        runs-on: self-hosted
        strategy: {fail-fast: false, matrix: {size: [220000, 900000]}}
        outputs: {a: &o '${{ steps.s.outputs.o }}', b: *o, c: *o, d: *o, e: *o}
        steps:
          - id: s
            run: printf 'o=%0${{ matrix.size }}d\n' 0 >> "$GITHUB_OUTPUT")~");
  const auto result = run();
  EXPECT_THAT(result.output, HasSubstr("take 1100005 bytes, and a job may have 1 MiB"));
  EXPECT_THAT(result.errors(), HasSubstr("take 4500005 bytes, and the runner passes on at most"));
  for (const auto& job : result.report["jobs"].items()) {
    EXPECT_EQ(job["conclusion"].to_string(), "failure");
    EXPECT_TRUE(job["outputs"].members().empty());
  }
}

TEST_F(Growth, AJobGetsTheHardLimitOnOpenFilesAndTheUmasksModeForItsTemp) {
  write_job(R"~(
    steps:
      - run: |
          mkdir plain
          echo "> $(ulimit -Sn) $(stat -c %a "$RUNNER_TEMP" plain | uniq | wc -l)")~");
  const auto printed =
      shell(R"(ulimit -Sn 256; ulimit -Hn 1000; "$STOKER" run ci.yml --slots 99 2>&1)");
  EXPECT_THAT(printed, HasSubstr("> 1000 1\n"));
  EXPECT_THAT(printed, HasSubstr("Using 45 of 99 slots"));
}

TEST_F(Growth, AStepDoesNotLookAtTheMachinesOtherProcesses) {
  ON_HOST_ONLY("a look at its worker");
  if (!platform::path_exists("/proc/self/io")) GTEST_SKIP() << "The kernel does not count reads";
  write_job(R"~(
    steps:
      - run: sleep 600 > /dev/null 2>&1 &
      - run: sed -n 's/^syscr. //p' /proc/$PPID/task/$PPID/io > before
      - run: echo "reads=$(( $(sed -n 's/^syscr. //p' /proc/$PPID/task/$PPID/io) - $(< before) ))")~");
  const auto reads = parse_integer(shell(R"~(
    trap 'kill $(jobs -p)' EXIT
    for i in $(seq 200); do sleep 600 > /dev/null 2>&1 & done
    "$STOKER" run ci.yml | sed -n 's/.* reads=\([0-9]*\)$/\1/p')~"));
  ASSERT_TRUE(reads);
  EXPECT_LT(reads.value_or(0), 300) << "It takes two reads to look at a process";
}

}  // namespace
}  // namespace stoker::testing
