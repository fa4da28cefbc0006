#include "tests/e2e/harness.hpp"

namespace stoker::testing {
namespace {

class Workflows : public EndToEnd {
 protected:
  static std::string jobs_of(const RunResult& result) {
    Strings jobs;
    for (const auto& job : result.report["jobs"].items()) {
      jobs.push_back(concat(job["name"].to_string(), "=", job["conclusion"].to_string()));
    }
    return join(jobs, "|");
  }
};

TEST_F(Workflows, AWorkflowOfAnotherRepositoryGeneratesAMatrix) {
  NOT_ON_WINDOWS("git");
  REQUIRE_TOOL("git");
  box_.write("server/octo/infra/.github/workflows/outer.yml", unindent(R"(
    on:
      workflow_call:
        inputs: {size: {type: number, default: 1}}
        outputs: {matrix: {value: '${{ jobs.inner.outputs.matrix }}'}}
    jobs:
      inner: {uses: ./.github/workflows/inner.yml, with: {size: '${{ inputs.size }}'}})"));
  box_.write("server/octo/infra/.github/workflows/inner.yml", unindent(R"(
    on:
      workflow_call:
        inputs: {size: {type: number}}
        outputs: {matrix: {value: '${{ jobs.make.outputs.matrix }}'}}
    jobs:
      make:
        runs-on: ubuntu-latest
        outputs: {matrix: '${{ steps.s.outputs.matrix }}'}
        steps:
          - id: s
            run: echo "matrix={\"n\":[$(seq -s, ${{ inputs.size }})]}" >> "$GITHUB_OUTPUT")"));
  const auto commit = shell(
      R"(cd "$BOX/server/octo/infra"; git init -q; git add .; git commit -qm first; git rev-parse HEAD)");
  write("ci.yml", R"(
    on: push
    jobs:
      plan: {uses: octo/infra/.github/workflows/outer.yml@main, with: {size: 2}}
      build:
        needs: plan
        runs-on: ubuntu-latest
        strategy: {matrix: '${{ fromJSON(needs.plan.outputs.matrix) }}'}
        steps: [{run: 'echo "> ${{ matrix.n }}"'}]
      elsewhere: {runs-on: windows-latest, steps: [{run: exit 1}]})");
  const auto server = concat("file://", (box_.path() / "server").string());
  const auto result = run({"--server-url", server});
  EXPECT_EQ(result.exit_code, 0);
  EXPECT_EQ(jobs_of(result),
            "plan / inner / make=success|elsewhere=skipped|build (1)=success|build (2)=success");
  EXPECT_EQ(result.seen(), "1|2");
  EXPECT_EQ(result.lines_after("Uses: "),
            concat("octo/infra/.github/workflows/inner.yml@main (", commit, ")"));
  EXPECT_THAT(result.output, HasSubstr("It runs on Windows, and this machine runs Linux."));

  write("ci.yml",
        "on: push\njobs:\n  plan:\n    uses: octo/infra/.github/workflows/outer.yml@absent");
  const auto refused = stoker({"run", "ci.yml", "--server-url", server});
  EXPECT_EQ(refused.exit_code, 2);
  EXPECT_THAT(refused.output, HasSubstr("cannot fetch \"absent\""));
  EXPECT_THAT(refused.output, HasSubstr("ci.yml:4:11"));
}

TEST_F(Workflows, SlotsRunJobsSideBySideAndFailFastCancelsTheRest) {
  // The first row can fail only once the second is running.
  const auto result = run_job(R"(
    strategy: {matrix: {n: [1, 2, 3]}}
    steps:
      - run: echo "> $GITHUB_WORKSPACE"; exec puppet ${{ matrix.n == 1 && 'wait' || 'linger' }}
      - run: exit 1)",
                              {"--slots", "2"});
  EXPECT_EQ(result.conclusion(), "failure");
  EXPECT_EQ(jobs_of(result), "t (1)=failure|t (2)=cancelled|t (3)=cancelled");
  EXPECT_THAT(result.seen(),
              ::testing::MatchesRegex(
                  is_fresh_pass() ? ".*_work.project.project\\|.*_work.project.project"
                                  : ".*_run.1.project.project\\|.*_run.1._slot2.project.project"));
  EXPECT_THAT(result.output, HasSubstr("\n[t (2)] "));
  EXPECT_THAT(result.job(1)["reason"].to_string(), HasSubstr("fail-fast"));
}

TEST_F(Workflows, CtrlCAlsoCancelsTheJobsThatHaveNotBegun) {
  write("ci.yml", R"~(
    on: push
    defaults: {run: {shell: bash}}
    jobs:
      a: {runs-on: x, steps: [{run: 'echo "ready $((1 + 1))"; exec sleep 600'}]}
      b: {runs-on: x, steps: [{run: 'true'}]}
      c: {runs-on: x, needs: a, if: always(), steps: [{run: 'true'}]})~");
  auto program = start_run();
  ASSERT_TRUE(program.wait_for("ready 2"));
  send_signal("INT", program);
  EXPECT_EQ(jobs_of(finish_run(program)), "a=cancelled|b=cancelled|c=cancelled");
}

TEST_F(Workflows, WithoutAFileItRunsTheWorkflowsThatTheEventTriggers) {
  const auto write_workflow = [&](std::string_view name, std::string_view on, int exit_code = 0) {
    write(concat(".github/workflows/", name, ".yml"),
          concat("on: ", on, "\njobs:\n  ", name, ": {runs-on: x, steps: [{shell: bash, run: exit ",
                 exit_code, "}]}"));
  };
  write_workflow("all", "[push, pull_request]");
  write_workflow("docs", "{push: {paths: [docs/**]}}", 1);
  write_workflow("nightly", "{schedule: [{cron: 0 0 * * *}]}");
  write_workflow("release", "{push: {tags: [v*]}}");
  write("source.json", R"({"commits": [{"modified": ["src/a.c"]}]})");
  write("review.json", R"({"action": "labeled", "pull_request": {"number": 7}})");
  const auto run_all = [&](Strings options) {
    options.insert(options.begin(), {"run", "--report", (box_.path() / "report.json").string()});
    auto program = start(options);
    return finish_run(program);
  };

  const auto pushed = run_all({});
  EXPECT_EQ(jobs_of(pushed), "all=success|docs=failure");
  EXPECT_EQ(pushed.exit_code, 1);
  EXPECT_THAT(pushed.output, HasSubstr("release.yml does not run: it is only for tags."));
  EXPECT_THAT(pushed.output, HasSubstr("Run 2: .github/workflows/docs.yml on push"));
  EXPECT_EQ(jobs_of(run_all({"--payload", "source.json"})), "all=success");
  EXPECT_EQ(jobs_of(run_all({"--event", "schedule"})), "nightly=success");
  EXPECT_EQ(jobs_of(run_all({"--job", "all"})), "all=success");
  EXPECT_EQ(run_all({"--payload", "review.json"}).conclusion(), "skipped");
  const auto none = stoker({"run", "--event", "release"});
  EXPECT_EQ(none.exit_code, 2);
  EXPECT_THAT(none.output, HasSubstr("no workflow is triggered by release"));
}

TEST_F(Workflows, PathFiltersSeeWhatHasChangedSinceThePayloadsCommit) {
  NOT_ON_WINDOWS("git");
  REQUIRE_TOOL("git");
  write(".github/workflows/docs.yml",
        "on: {push: {paths: [docs/**]}}\njobs: {t: {runs-on: x, steps: [{run: 'true'}]}}");
  shell(R"~(git init -q; git add .; git commit -qm first; echo > other
            echo "{\"before\": \"$(git rev-parse HEAD)\"}" > ../event.json)~");
  const Strings list{"run", "--list", "--payload", "../event.json"};
  EXPECT_THAT(stoker(list).output, HasSubstr("its paths leave out every file that has changed"));
  write("docs/new page.md", "text");
  EXPECT_THAT(stoker(list).output, HasSubstr("STAGE"));
  shell("git add .; git commit -qm second");
  EXPECT_THAT(stoker(list).output, HasSubstr("STAGE"));
}

TEST_F(Workflows, ListShowsThePlanAndRunsNothing) {
  write("ci.yml", R"(
    name: CI
    on: push
    jobs:
      plan: {runs-on: x, strategy: {matrix: {n: [1, 2]}}, steps: [{run: exit 1}]}
      mac: {runs-on: macos-15, steps: [{run: exit 1}]}
      build:
        needs: plan
        runs-on: x
        strategy: {matrix: '${{ fromJSON(needs.plan.outputs.m) }}'}
        steps: [{run: exit 1}]
      ship: {needs: build, runs-on: x, steps: [{run: exit 1}]})");
  const auto listed = stoker({"run", "ci.yml", "--list"});
  EXPECT_EQ(listed.exit_code, 0);
  EXPECT_EQ(replace_all(listed.output, "runs Windows", "runs Linux"), unindent(R"(
    CI (ci.yml) on push
    STAGE  JOB    NAME
    1      plan   plan (1)
    1      plan   plan (2)
    1      mac    mac
                    Skipped. It runs on macOS, and this machine runs Linux.
    2      build  build
                    It can be planned only from the outputs of earlier jobs.
    3      ship   ship)"));
}

TEST_F(Workflows, JobsOfOneConcurrencyGroupTakeTurnsThoughSlotsAreFree) {
  write_job(R"~(
    strategy: {matrix: {n: [1, 2, 3]}}
    concurrency: {group: deploy, queue: max}
    steps: [{run: 'true'}])~");
  const auto result = run({"--slots", "3"});
  EXPECT_EQ(jobs_of(result), "t (1)=success|t (2)=success|t (3)=success");
  for (const std::size_t next : {1U, 2U})
    EXPECT_GE(result.job(next)["started_at"].to_string(),
              result.job(next - 1)["completed_at"].to_string());
}

TEST_F(Workflows, FlagsFillTheContexts) {
  write("ci.yml", R"(
    on:
      pull_request:
      workflow_dispatch:
        inputs: {level: {type: choice, options: [low, high]}, dry: {type: boolean, default: true}}
    defaults: {run: {shell: bash}}
    jobs:
      other: {runs-on: x, steps: [{run: exit 1}]}
      t:
        runs-on: x
        steps:
          - run: |
              echo '> ${{ github.event_name }} ${{ github.ref }} ${{ github.base_ref }}|${{ inputs.level }} ${{ toJSON(inputs.dry) }}'
              echo '> ${{ vars.V }} ${{ secrets.A == 'from-file' }} ${{ secrets.B == 'from-variable' }}')");
  write("event.json", R"({"pull_request": {"number": 7, "base": {"ref": "release"}}})");
  write("secrets.env", "A=from-file\nB=overridden");
  environment_.set("B", "from-variable");
  EXPECT_EQ(run({"--job", "t", "--input", "level=high", "--var", "V=a=b", "--secret-file",
                 "secrets.env", "--secret", "B"})
                .seen(),
            "workflow_dispatch refs/heads/main |high true|a=b true true");
  EXPECT_EQ(run({"--job", "t", "--payload", "event.json"}).seen(),
            "pull_request refs/pull/7/merge release| null| false false");
  EXPECT_THAT(stoker({"run", "ci.yml", "--input", "level=hihg"}).output,
              HasSubstr("Did you mean \"high\"?"));
}

TEST_F(Workflows, CtrlCDuringAFetchLeavesNothingBehind) {
  NOT_ON_WINDOWS("git");
  box_.write("bin/git",
             "#!/bin/sh\ntest \"$1\" = fetch || exit 0\necho > \"$BOX/gate\"; exec sleep 600\n");
  shell(R"(chmod +x "$BOX/bin/git")");
  environment_.set("PATH", concat((box_.path() / "bin").string(), ":", environment_.get("PATH")));
  write("ci.yml", "on: push\njobs: {a: {uses: octo/infra/x.yml@main}}");
  auto program = start({"run", "ci.yml", "--server-url", "file:///nowhere"});
  shell(R"(read < "$BOX/gate")");
  send_signal("INT", program);
  EXPECT_NE(program.wait(), 0);
  EXPECT_TRUE(wait_for_survivors());
  EXPECT_EQ(shell(R"(ls -A "$TMPDIR")"), "");
}

TEST_F(Workflows, AMatrixThatASkippedJobShouldHaveMadeFailsOnlyItsJob) {
  write("ci.yml", R"(
    on: push
    jobs:
      gen: {runs-on: x, if: false, steps: [{run: exit 1}]}
      build:
        {runs-on: x, needs: gen, if: always(), strategy: {matrix: '${{ fromJSON(needs.gen.outputs.m) }}'}, steps: [{run: exit 1}]}
      lint: {runs-on: x, steps: [{shell: bash, run: exit 0}]})");
  EXPECT_EQ(jobs_of(run()), "gen=skipped|lint=success|build=failure");
}

}  // namespace
}  // namespace stoker::testing
