#include "tests/e2e/harness.hpp"

namespace stoker::testing {
namespace {

using Steps = EndToEnd;

TEST_F(Steps, TheLogHasTheFormOfGitHubs) {
  NOT_ON_WINDOWS("coreutils");
  const auto result = run_job(R"(
    env: {WHO: world}
    outputs: {greeting: '${{ steps.hello.outputs.text }}'}
    steps:
      - id: hello
        run: |
          echo "hello $WHO"
          echo "text=hi" >> "$GITHUB_OUTPUT")",
                              {"--name", "furnace"});
  EXPECT_EQ(result.exit_code, 0);
  const Strings wanted{
      concat("Current runner version: '", trim(stoker({"--version"}).output.substr(7)), "'"),
      "Runner name: 'furnace'",
      concat("Machine name: '", shell("uname -n"), "'"),
      is_fresh_pass() ? "Isolation: fresh" + result.lines_after("Isolation: fresh")
                      : "Isolation: host",
      "Prepare workflow directory",
      "Prepare all required actions",
      "Complete job name: t",
      "##[group]Run echo \"hello $WHO\"",
      "\x1b[36;1mecho \"hello $WHO\"\x1b[0m",
      "\x1b[36;1mecho \"text=hi\" >> \"$GITHUB_OUTPUT\"\x1b[0m",
      concat("shell: ", shell("command -v bash"), " -e {0}"),
      "env:",
      "  WHO: world",
      "##[endgroup]",
      "hello world",
      "Evaluate and set job outputs",
      "Set output 'greeting'",
      "Cleaning up orphan processes"};
  EXPECT_EQ(result.log, wanted);
  EXPECT_THAT(result.output,
              ::testing::ContainsRegex("\n[0-9-]{10}T[0-9:]{8}\\.[0-9]{7}Z hello world\n"));
  EXPECT_EQ(result.job()["outputs"]["greeting"].to_string(), "hi");
}

TEST_F(Steps, EachShellGetsItsOwnOptions) {
  NOT_ON_WINDOWS("coreutils");
  REQUIRE_TOOL("python3");
  const auto result = run_job(R"~(
    steps:
      - run: mkdir bin; ln -s "$(command -v python3)" bin/python; echo "$PWD/bin" >> "$GITHUB_PATH"
      - run: false | true; echo "> default has no pipefail"
      - {shell: bash, run: 'false | true; echo "> not reached"', continue-on-error: true}
      - {shell: sh, run: '(exit 4); echo "> not reached"', continue-on-error: true}
      - {shell: python, run: 'import sys; print(">", sys.argv[0][-3:])'}
      - {shell: 'bash {0} "a b"', run: 'false; echo "> $1"'}
      - {shell: no-such-shell, run: x, continue-on-error: true}
      - run: kill -SEGV $$)~");
  EXPECT_EQ(result.seen(), "default has no pipefail|.py|a b");
  EXPECT_EQ(result.errors(),
            "Process completed with exit code 1.|Process completed with exit code 4.|"
            "no-such-shell: command not found|Process completed with exit code 139.");
}

TEST_F(Steps, PowerShellStopsOnErrorsAndPassesValuesOn) {
  REQUIRE_TOOL("pwsh");
  const auto result = run_job(R"(
    defaults: {run: {shell: pwsh}}
    steps:
      - run: '"WORD=größe" >> $env:GITHUB_ENV'
      - run: |
          "> $env:WORD"
          Get-Item no-such-file
          "> not reached")");
  EXPECT_EQ(result.seen(), "größe");
  EXPECT_EQ(result.conclusion(), "failure");
}

TEST_F(Steps, LaterLayersOfTheEnvironmentWin) {
  environment_.set_all({{"A", "runner"}, {"B", "runner"}, {"E", "runner"}});
  box_.write("runner/.env", "E=dotenv\r\nLANG=\r\n");
  write("ci.yml", R"(
    on: push
    env: {B: workflow, C: workflow, D: workflow}
    defaults: {run: {shell: bash}}
    jobs:
      t:
        runs-on: self-hosted
        env: {C: job, D: job}
        steps:
          - run: |
              echo "> $A $B $C $D $E ${LANG-unset}"
              printf 'C=file\nD<<END\nfile\nEND\nGITHUB_JOB=forged\nNODE_OPTIONS=x\n' >> "$GITHUB_ENV"
          - env: {D: 'step-${{ env.D }}', CI: mine}
            run: echo "> $C $D $GITHUB_JOB $CI ${NODE_OPTIONS-unset} $RUNNER_OS $GITHUB_ACTION")");
  const auto result = run();
  EXPECT_EQ(result.seen(),
            concat("runner workflow job job dotenv unset|file step-file t mine unset ",
                   on_windows() ? "Windows" : "Linux", " __run_2"));
  EXPECT_EQ(result.conclusion(), "success");
}

TEST_F(Steps, AddedPathsComeFirstAndNewestFirst) {
  const auto result = run_job(R"(
    steps:
      - run: printf '/a\n/b\n' >> "$GITHUB_PATH"
      - run: printf '\xff\xfe/\0a\0\r\0\n\0' > "$GITHUB_PATH"
      - env: {PATH: /own}
        run: echo "> $PATH")");
  // bash on Windows puts the drive in front of each.
  EXPECT_THAT(result.seen(), ::testing::MatchesRegex(on_windows() ? "/?\\w?/a:/?\\w?/b:/?\\w?/own"
                                                                  : "/a:/b:/own"));
}

TEST_F(Steps, ABrokenCommandFileFailsTheStepButKeepsWhatCameBefore) {
  NOT_ON_WINDOWS("coreutils");
  const auto result = run_job(R"(
    steps:
      - id: s
        run: printf 'a=1\nb<<END\n' >> "$GITHUB_OUTPUT"; rm "$GITHUB_ENV"; mkfifo "$GITHUB_ENV"
      - if: failure()
        run: echo "> ${{ steps.s.outputs.a }} ${{ steps.s.outcome }}")");
  EXPECT_EQ(result.seen(), "1 failure");
  EXPECT_EQ(result.errors(),
            "Unable to process file command 'output' successfully.|Invalid value. Matching "
            "delimiter not found 'END'");
}

TEST_F(Steps, ConditionsFollowTheJobsStatus) {
  const auto result = run_job(R"~(
    steps:
      - {name: excused, id: e, run: exit 2, continue-on-error: true}
      - {name: 'saw ${{ steps.e.outcome }}-${{ steps.e.conclusion }}', run: exit 3}
      - {name: plain, if: 'true', run: 'true'}
      - {name: handler, if: failure(), run: 'true'}
      - {name: broken, if: "always() && fromJSON('{')", continue-on-error: true, run: 'true'})~");
  EXPECT_EQ(result.exit_code, 1);
  EXPECT_EQ(result.steps(),
            "Set up job=success|excused=success|saw "
            "failure-success=failure|plain=skipped|handler=success|"
            "broken=failure|Complete job=success");
  EXPECT_EQ(result.job()["reason"].to_string(),
            "The step \"saw failure-success\" failed: Process completed with exit code 3.");
  EXPECT_THAT(result.errors(),
              HasSubstr("The template is not valid. ci.yml (Line: 10, Col: 28): fromJSON"));
}

TEST_F(Steps, TheWorkingDirectoryComesFromTheStepOrTheDefaults) {
  NOT_ON_WINDOWS("coreutils");
  const auto result = run_job(R"(
    defaults: {run: {working-directory: sub}}
    steps:
      - {working-directory: ., run: 'mkdir sub; echo "> ${PWD#"$RUNNER_WORKSPACE"}"'}
      - run: echo "> ${PWD#"$GITHUB_WORKSPACE"}"
      - {working-directory: absent, run: 'true'})");
  EXPECT_EQ(result.seen(), "/project|/sub");
  EXPECT_THAT(result.errors(), HasSubstr("/absent'. No such file or directory"));
}

TEST_F(Steps, AStepMayEmptyTheTemporaryFolder) {
  NOT_ON_WINDOWS("coreutils");
  const auto result = run_job(R"~(
    steps:
      - run: rm -rf "$RUNNER_TEMP"; mkdir -p locked/in; chmod 0 locked/in locked
      - run: echo "> $(grep -c '"ref"' "$GITHUB_EVENT_PATH")")~");
  EXPECT_EQ(result.seen(), "1");
  EXPECT_EQ(shell(R"(ls -A; ls -A "$TMPDIR")"), "ci.yml");
}

TEST_F(Steps, ATemporaryFolderThatTheOperatorNamesTakesFiles) {
  NOT_ON_WINDOWS("coreutils");
  box_.write("runner/.env", "TMPDIR=" + environment_.get("TMPDIR"));
  EXPECT_EQ(run_job(R"~(steps: [{run: 'file=$(mktemp); rm "$file"'}])~").conclusion(), "success");
}

TEST_F(Steps, SummariesAreMaskedAndOutputsWithSecretsWithheld) {
  NOT_ON_WINDOWS("coreutils");
  const auto result = run_job(R"(
    outputs: {kept: plain, dropped: 'x${{ secrets.KEY }}', empty: ''}
    steps:
      - run: echo '# ${{ secrets.KEY }}' >> "$GITHUB_STEP_SUMMARY"
      - run: seq 300000 >> "$GITHUB_STEP_SUMMARY")",
                              {"--secret", "KEY=hunter2-value"});
  EXPECT_EQ(result.conclusion(), "success");
  EXPECT_EQ(result.job()["steps"].items().at(1)["summary"].to_string(), "# ***\n");
  EXPECT_THAT(result.errors(), HasSubstr("up to a size of 1024k, got 1942k"));
  EXPECT_EQ(result.job()["outputs"].members().keys(), Strings{"kept"});
  EXPECT_THAT(box_.read("report.json") + result.output, Not(HasSubstr("hunter2")));
}

TEST_F(Steps, AVariableTooLargeForTheSystemIsNamed) {
  NOT_ON_WINDOWS("Linux's limit on a variable");
  const auto result = run_job(R"(
    steps:
      - run: printf 'BIG=%0200000d\n' 1 >> "$GITHUB_ENV"
      - run: 'true')");
  EXPECT_THAT(result.errors(), HasSubstr("The largest environment variable is BIG"));
}

TEST_F(Steps, APathThatAStepWritesBackGainsNoDuplicates) {
  NOT_ON_WINDOWS("coreutils");
  const auto result = run_job(R"(
    steps:
      - run: echo /opt/x >> "$GITHUB_PATH"
      - run: echo "PATH=$PATH" >> "$GITHUB_ENV"
      - name: "first\nsecond"
        run: echo ">" $(tr ':' '\n' <<< "$PATH" | grep -cx /opt/x))");
  EXPECT_EQ(result.seen(), "1");
  EXPECT_THAT(result.steps(), HasSubstr("|first=success|"));
}

}  // namespace
}  // namespace stoker::testing
