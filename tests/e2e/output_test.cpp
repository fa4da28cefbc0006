#include "tests/e2e/harness.hpp"

namespace stoker::testing {
namespace {

using Output = EndToEnd;

// Prints the worker's peak memory in KiB.
constexpr std::string_view kPeak = R"(awk '/VmHWM/ { print "> " $2 }' /proc/$PPID/status)";

TEST_F(Output, ALineArrivesWhileItsStepStillRuns) {
  write_job(R"~(
    steps:
      - run: echo "line $((1 + 1))"; exec puppet wait
      - run: echo "line $((1 + 2))")~");
  auto program = start_run();
  ASSERT_TRUE(program.wait_for("Z line 2\n"));
  EXPECT_THAT(program.output(), Not(HasSubstr("line 3")));
  open_gate();
  EXPECT_EQ(finish_run(program).lines_after("line "), "2|3");
}

TEST_F(Output, OddBytesAndEndingsAreKeptOrMended) {
  const auto result = run_job(R"(
    steps:
      - run: printf '> a\r> b\r\n> caf\xe9\n> nul\0here\n> unterminated')");
  EXPECT_EQ(result.seen(), concat("a|b|caf\uFFFD|nul", '\0', "here|unterminated"));
}

TEST_F(Output, StandardErrorCannotOvertakeAMask) {
  const auto result = run_job(R"(
    steps:
      - run: for i in {1..300}; do v="fresh-$RANDOM-$i."; echo "::add-mask::$v"; echo "> $v" >&2; done)");
  EXPECT_EQ(result.seen(), join(Strings(300, "***"), "|"));
}

TEST_F(Output, CommandsSetOutputsGroupAndPause) {
  const auto result = run_job(R"(
    steps:
      - id: s
        run: |
          echo '::set-output name=a::1%0A2'
          echo '::group::title'
          echo '::stop-commands::resume-token'
          echo '::set-output name=b::paused'
          echo '::resume-token::'
          echo 'lost ##[set-output name=c;]legacy'
          echo '::unknown::stays'
      - run: echo '> ${{ toJSON(steps.s.outputs.a) }} [${{ steps.s.outputs.b }}] ${{ steps.s.outputs.c }}')");
  EXPECT_EQ(result.seen(), R"("1\n2" [] legacy)");
  EXPECT_EQ(result.lines_after("::"),
            "stop-commands::***|set-output name=b::paused|***::|unknown::stays");
  EXPECT_THAT(result.lines_after("##[group]"), HasSubstr("|title|"));
}

TEST_F(Output, AFailingCommandFailsTheStepWhenItEnds) {
  const auto result = run_job(R"(
    steps:
      - {name: refused, run: 'echo "::set-env name=A::1"; echo "> went on"', continue-on-error: true}
      - {name: allowed, run: 'echo "::set-env name=A::2"', env: {ACTIONS_ALLOW_UNSECURE_COMMANDS: true}}
      - {name: weak token, run: 'echo "> $A"; echo "::stop-commands::error"; echo "> lost"; exec sleep 600'})");
  EXPECT_EQ(result.seen(), "went on|2");
  EXPECT_THAT(result.errors(), HasSubstr("Unable to process command '::set-env name=A::1' "
                                         "successfully.|The `set-env` command is disabled."));
  EXPECT_THAT(result.steps(), HasSubstr("allowed=success|weak token=failure"));
}

TEST_F(Output, DebugLinesAndEchoNeedTheSwitch) {
  write_job(R"(steps: [{run: 'echo "::debug::$RUNNER_DEBUG"; echo "::add-mask::abcdef"'}])");
  EXPECT_EQ(run().lines_after("##[debug]"), "");
  const auto result = run({"--var", "ACTIONS_STEP_DEBUG=true"});
  EXPECT_EQ(result.lines_after("##[debug]"), "1");
  EXPECT_EQ(result.lines_after("::add-mask::"), "***");
}

TEST_F(Output, AStepKeepsTenAnnotationsOfEachKind) {
  const auto result = run_job(R"(
    steps:
      - run: |
          echo "::warning file=$GITHUB_WORKSPACE/a.c,line=3,title=T::first"
          for i in {1..12}; do echo "::error::$i"; done
          printf '::notice::%05000d\n' 0)");
  EXPECT_EQ(result.conclusion(), "success");
  EXPECT_EQ(result.errors(), "1|2|3|4|5|6|7|8|9|10|11|12");
  const auto& annotations = result.job()["annotations"].items();
  ASSERT_EQ(annotations.size(), 12);
  EXPECT_EQ(concat(annotations[0]["file"].to_string(), ":", annotations[0]["line"].to_string()),
            "a.c:3");
  EXPECT_EQ(annotations[11]["message"].to_string().size(), 4096);
}

TEST_F(Output, MatchersSeeThroughColourAndFindTheFileInTheCheckout) {
  NOT_ON_WINDOWS("git");
  REQUIRE_TOOL("git");
  write("src/a.c", "");
  write("gcc.json", R"x({"problemMatcher": [{"owner": "gcc", "pattern": [
    {"regexp": "^(.+):(\\d+): (\\w+): (.+)$", "file": 1, "line": 2, "severity": 3, "message": 4}]}]})x");
  shell("git init -q; git add .; git commit -qm first");
  const auto result = run_job(R"(
    steps:
      - uses: actions/checkout@v4
      - run: echo "::add-matcher::gcc.json"
      - run: |
          printf '\e[1msrc/a.c:7:\e[m\e[K warning: unused\n'
          echo "::remove-matcher owner=gcc::"
          echo "src/a.c:8: warning: not matched")");
  EXPECT_EQ(result.lines_after("##[warning]"), "src/a.c:7: warning: unused");
  const auto& annotation = result.job()["annotations"].items().at(0);
  EXPECT_EQ(concat(annotation["file"].to_string(), " ", annotation["message"].to_string()),
            "src/a.c unused");
}

TEST_F(Output, ARunawayMatcherIsDropped) {
  const auto result = run_job(R"x(
    steps:
      - run: |
          echo '{"problemMatcher": [{"owner": "slow", "pattern": [{"regexp": "^(a+)+$", "message": 1}]}]}' > m.json
          echo "::add-matcher::m.json"
          echo "aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa!"; echo aaa)x");
  EXPECT_THAT(result.lines_after("##[warning]"), HasSubstr("Removing issue matcher 'slow'"));
  EXPECT_EQ(result.errors(), "");
}

TEST_F(Output, AContinuationOfALongLineIsNeverACommand) {
  const auto result = run_job(R"(
    steps:
      - id: s
        run: printf '%01048576d::set-output name=a::smuggled\n' 0
      - run: echo "> [${{ steps.s.outputs.a }}]")");
  EXPECT_EQ(result.seen(), "[]");
  EXPECT_EQ(result.lines_after("::set-output name=a::"), "smuggled");
}

TEST_F(Output, AMaskThatCannotBeKeptWithholdsTheRest) {
  const auto result = run_job(R"(
    steps:
      - run: printf '::add-mask::%s%01048576d\n> %s\n' "$((6 * 7))hidden" 0 "$((6 * 7))hidden")");
  EXPECT_EQ(result.conclusion(), "failure");
  EXPECT_THAT(result.errors(), HasSubstr("the rest of the job's output is withheld"));
  EXPECT_THAT(result.output, Not(HasSubstr("42hidden")));
}

TEST_F(Output, AByteOrderMarkIsDroppedAndStepMarkersAreDefused) {
  const auto result = run_job(R"(
    steps:
      - run: |
          printf '\xef\xbb\xbf> first\n> ##[start-%s x]\n' action)");
  EXPECT_EQ(result.seen(), "first|##[\\start-action x]");
}

TEST_F(Output, AFilesLastMatcherComesFirstOnlyInTheStepThatAddsIt) {
  const auto result = run_job(R"(
    steps:
      - run: |
          pattern='"pattern": [{"regexp": "^hit", "message": 0}]'
          echo "{'problemMatcher': [{'owner': 'w', 'severity': 'warning', $pattern}, {'owner': 'e', $pattern}]}" > m.json
          echo "::add-matcher::m.json"; echo hit 1
      - run: |
          echo hit 2; printf 'hit%020000d\n' 0
          echo '{"problemMatcher": [{"owner": "w"}]}' > m.json; echo "::remove-matcher::m.json"; echo hit 3)");
  EXPECT_EQ(result.errors(), "hit 1|hit 3");
  EXPECT_EQ(result.lines_after("##[warning]"), "hit 2|hit" + std::string(20'000, '0'));
}

class Floods : public EndToEnd {
 protected:
  void SetUp() override { NOT_ON_WINDOWS("/proc and coreutils"); }

  // How many MiB the worker's peak memory grows by.
  std::int64_t growth_from(std::string_view script) {
    write_job(concat("steps:\n- run: |\n    ", kPeak, "\n- continue-on-error: true\n  run: |\n    ",
                     script, "\n- run: |\n    ", kPeak, " > \"$BOX/out/peak\""));
    const auto printed = shell(
        R"("$STOKER" run ci.yml | grep -aE '^[^ ]+ (> [0-9]+$|##.error.The job)' | uniq -f1 | cut -d' ' -f2-)");
    const auto before = parse_integer(split_lines(printed).at(0).substr(2));
    const auto after = parse_integer(trim(box_.read("out/peak")).substr(2));
    EXPECT_TRUE(before && after) << printed;
    said_ = printed;
    return (after.value_or(0) - before.value_or(0)) / 1024;
  }

  std::string said_;
};

TEST_F(Floods, OfOneLineLeaveMemoryFlat) {
  EXPECT_LT(growth_from("head -c 64000000 /dev/zero | tr '\\0' x"), 24);
}

TEST_F(Floods, OfRandomBytesLeaveMemoryFlat) {
  EXPECT_LT(growth_from("head -c 16000000 /dev/urandom"), 16);
}

TEST_F(Floods, OfOutputsMeetALimit) {
  EXPECT_LT(growth_from(
                "for i in $(seq 600); do printf '::set-output name=n%d::%0100000d\\n' $i 0; done"),
            40);
  EXPECT_THAT(said_, HasSubstr("The job has set more than 8 MiB of values"));
}

TEST_F(Floods, OfMasksMeetALimit) {
  EXPECT_LT(
      growth_from("head -c 60000000 /dev/urandom | base64 -w 20000 | sed 's/^/::add-mask::/'"), 56);
  EXPECT_THAT(said_, HasSubstr("The job's masks take more than 16 MiB"));
}

}  // namespace
}  // namespace stoker::testing
