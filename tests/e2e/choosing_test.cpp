#include "tests/e2e/harness.hpp"

namespace stoker::testing {
namespace {

// The options that say which jobs and steps run, and with what.
class Choosing : public EndToEnd {
 protected:
  void SetUp() override { NOT_ON_WINDOWS("git and sh"); }

  // Nothing is ever at a server that is not published.
  [[nodiscard]] Strings at_server(Strings options) const {
    options.insert(options.end(), {"--server-url", file_url(box_.path() / "server")});
    return options;
  }

  void publish(std::string_view repository) const {
    shell(concat("cd \"$BOX/server/", repository,
                 "\"; git init -q; git add .; git commit -qm one; git tag -f v1"));
  }

  [[nodiscard]] std::string listed(Strings options) const {
    options.insert(options.begin(), {"run", "ci.yml", "--list"});
    return stoker(at_server(options)).output;
  }

  void expect_unknown(const Strings& options, const std::string& wanted) const {
    auto words = at_server(options);
    words.insert(words.begin(), {"run", "ci.yml"});
    const auto result = stoker(words);
    EXPECT_EQ(result.exit_code, 2) << result.output;
    EXPECT_THAT(result.output, HasSubstr(wanted));
  }
};

TEST_F(Choosing, JobsAndRowsGoByWhatListShowsAndNeedOnlyTheirOwnCalls) {
  write("ci.yml", R"(
    on: push
    jobs:
      t:
        name: Tests
        runs-on: x
        strategy: {matrix: {cc: [{name: gcc}, {name: clang}, {name: tcc}]}}
        steps: [{run: 'echo "> ${{ matrix.cc.name }}"'}]
      call: {uses: ./inner.yml}
      far: {uses: nobody/nothing/.github/workflows/x.yml@main})");
  write("inner.yml", R"(
    on: workflow_call
    jobs:
      a: {name: Inner, runs-on: x, steps: [{run: 'echo "> inner"'}]}
      b: {runs-on: x, steps: [{run: exit 1}]})");
  EXPECT_EQ(run(at_server({"--job", "t", "--job", "call/a", "--matrix", "cc.name=gcc", "--matrix",
                           "cc.name=tcc"}))
                .seen(),
            "gcc|tcc|inner");
  EXPECT_THAT(
      listed({"--job", "Tests (clang)", "--job", "call / Inner"}),
      ::testing::EndsWith("NAME\n1      t       Tests (clang)\n1      call/a  call / Inner\n"));
  EXPECT_THAT(listed({"--job", "Tests"}), HasSubstr("Tests (tcc)"));

  expect_unknown({"--job", "call/c"},
                 R"~("Tests (gcc)", "Tests (clang)", "Tests (tcc)", "call/a")~");
  expect_unknown({"--job", "t", "--matrix", "cc.name=icc"},
                 R"(There are "cc.name=gcc", "cc.name=clang", "cc.name=tcc".)");
  expect_unknown({"--job", "t", "--matrix", "os=a"}, "has the matrix key \"os\"");
  expect_unknown({"--job", "t", "--matrix", "cc.name=gcc", "--matrix", "Tests (tcc)"},
                 "no matrix row has all of");
  expect_unknown({"--job", "far"}, "cannot fetch \"main\" from");
}

TEST_F(Choosing, SkippedStepsAreNeitherFetchedNorRunAtAnyDepth) {
  box_.write("server/octo/kit/action.yml", unindent(R"(
    runs:
      using: composite
      steps:
        - {name: Ask the cloud, shell: sh, run: exit 1}
        - uses: nobody/inner@v1
        - {shell: sh, run: 'echo "> kit"'})"));
  publish("octo/kit");
  write("ci.yml", "on: push\njobs: {call: {uses: ./inner.yml}}");
  write("inner.yml", R"(
    on: workflow_call
    jobs:
      t:
        runs-on: x
        steps:
          - {id: deploy, run: exit 1, env: {A: '${{ fromJSON(''{'') }}'}}
          - {name: 'Upload ${{ github.job }}', run: exit 1}
          - uses: nobody/outer/path@v1
          - uses: octo/kit@v1
          - run: echo "> ${{ steps.deploy.outcome }}")");
  const Strings skips{"--skip", "deploy", "--skip", "Upload t", "--skip", "nobody/*"};
  auto all = skips;
  all.insert(all.end(), {"--skip", "ask the cloud"});
  const auto result = run(at_server(all));
  EXPECT_EQ(result.conclusion(), "success") << result.output;
  EXPECT_EQ(result.seen(), "kit|skipped");
  EXPECT_THAT(result.steps(), HasSubstr("Upload t=skipped"));

  write_job("steps: [{name: Build, run: exit 1}, {uses: octo/kit@v1}]");
  expect_unknown({"--skip", "nobody/inner", "--skip", "Biuld"},
                 R"(Did you mean "Build"? There are "Build", "octo/kit@v1", "Ask the cloud")");
}

TEST_F(Choosing, AFolderStandsInForAnActionAndAWorkflowWithoutItsSecrets) {
  write("kit/action.yml", R"(
    runs:
      using: composite
      steps:
        - {shell: sh, run: 'cd "$GITHUB_ACTION_PATH"; ./link; echo ">" $(ls -A); touch litter'}
        - uses: $/sub)");
  write("kit/sub/action.yml",
        R"(runs: {using: composite, steps: [{shell: sh, run: 'echo "> sub"'}]})");
  write("kit/flow.yml", R"(
    on: workflow_call
    jobs: {t: {runs-on: x, steps: [{uses: octo/kit@v9}, {uses: actions/checkout@v4}]}})");
  write("ci.yml", "on: push\njobs: {call: {uses: octo/kit/flow.yml@v9}}");
  shell(R"(cd kit; mkdir .git; echo A=hunter2 > secrets; echo 'echo "> tool"' > tool; chmod +x tool
           ln -s tool link)");
  const auto result =
      run(at_server({"--use", "octo/kit=kit", "--use", "actions/checkout@v4=kit/sub",
                     "--secret-file", "kit/secrets"}));
  EXPECT_EQ(result.seen(), "tool|action.yml flow.yml link sub tool|sub|sub") << result.output;
  EXPECT_FALSE(std::filesystem::exists(project_ / "kit/litter"));

  expect_unknown({"--use", "octo/kit=kit", "--use", "octo/kid=kit"}, "no job uses \"octo/kid\"");
  expect_unknown({"--use", "octo/kit=absent"}, "there is no folder absent");
  expect_unknown({"--use", "kit"}, "Write owner/repository=FOLDER");
}

TEST_F(Choosing, AnOfflineRunMakesDoWithWhatEarlierOnesFetched) {
  box_.write("server/octo/kit/action.yml",
             R"(runs: {using: composite, steps: [{shell: sh, run: 'echo "> kit"'}]})");
  box_.write("server/octo/kit/flow.yml", unindent(R"(
    on: workflow_call
    jobs:
      t:
        runs-on: x
        steps:
          - uses: octo/kit@v1
          - {uses: actions/checkout@v4, with: {repository: octo/kit}}
          - run: echo ">" *)"));
  publish("octo/kit");
  const auto commit = shell(R"(git -C "$BOX/server/octo/kit" rev-parse HEAD)");
  write("ci.yml", concat("on: push\njobs:\n  pinned: {runs-on: x, steps: [{uses: octo/kit@", commit,
                         "}]}\n  call: {uses: octo/kit/flow.yml@v1}"));
  expect_unknown({"--offline"}, "no earlier run has kept octo/kit/flow.yml@v1");
  EXPECT_THAT(run(at_server({"--offline", "--job", "pinned"})).errors(),
              HasSubstr("Run once without --offline"));
  EXPECT_EQ(run(at_server({})).seen(), "kit|kit|action.yml flow.yml");

  shell(R"(rm -rf "$BOX/server/octo")");
  EXPECT_EQ(run(at_server({"--offline"})).seen(), "kit|kit|action.yml flow.yml");
  EXPECT_EQ(run(at_server({"--job", "pinned"})).seen(), "kit");
  write_job("steps: [{uses: octo/kit@v1}]");
  EXPECT_THAT(run(at_server({})).errors(), HasSubstr("With --offline"));
}

TEST_F(Choosing, AProjectsDefaultsYieldToFlagsAndGiveAJobNothingMore) {
  write("ci.yml", R"(
    on: [push, pull_request]
    jobs:
      t:
        runs-on: x
        strategy: {matrix: {n: [1, 2]}}
        steps:
          - {name: Deploy, run: 'echo "> deployed"'}
          - run: echo "> ${{ github.event_name }} ${{ matrix.n }} ${{ vars.A }}${{ vars.B }}${{ vars.C }}")");
  write(".stoker.yml", R"(
    event: pull_request
    skip: [Deploy, of another workflow]
    matrix: {n: 2, other: x}
    var: {A: a, B: a, C: a})");
  write("vars.env", "B=b\nC='b'");
  EXPECT_EQ(run({"--var-file", "vars.env", "--var", "C=c"}).seen(), "pull_request 2 abc");
  EXPECT_EQ(run({"--event", "push", "--matrix", "n=1"}).seen(), "push 1 aaa");
  EXPECT_EQ(run({"--no-defaults", "--matrix", "n=1", "--var", "A=x"}).seen(), "deployed|push 1 x");
  for (const std::string key : {"isolation", "shared_paths", "secret", "env", "use", "var-file",
                                "server-url", "job", "offline"}) {
    write(".stoker.yml", concat("skip: Deploy\n", key, ": x"));
    expect_unknown({}, concat("cannot set \"", key, "\"\n  .stoker.yml:2:1"));
  }
}

TEST_F(Choosing, RunAndCheckFindTheWorkflowsOfEveryForge) {
  const std::string flow = "on: push\njobs: {t: {runs-on: x, steps: [{run: 'true'}]}}";
  write(".github/workflows/a.yml", flow);
  write(".github/dependabot.yml", "version: 2");
  write(".github/actions/x/action.yml", "runs: {using: node20, main: a.js}");
  write(".gitea/workflows/b.yaml", "on: push\njobs: {c: {uses: ./.gitea/workflows/inner.yml}}");
  write(".gitea/workflows/inner.yml", replace_all(flow, "push", "workflow_call"));
  write(".forgejo/workflows/c.yml", replace_all(flow, "push", "{push: {tags: [v*]}}"));
  write("compose.yml", "services: {}");
  const auto all = stoker({"run", "--list"}).output;
  EXPECT_THAT(all, HasSubstr(".gitea/workflows/b.yaml on push\nSTAGE  JOB  NAME\n1      c/t"));
  EXPECT_THAT(all, HasSubstr(".forgejo/workflows/c.yml does not run"));
  EXPECT_THAT(stoker({"run", "--list", "--job", "c"}).output, Not(HasSubstr("a.yml")));

  const auto checked = stoker({"check"});
  EXPECT_EQ(checked.exit_code, 0);
  EXPECT_EQ(checked.output, unindent(R"(
    .github/workflows/a.yml: ok
    .github/actions/x/action.yml: ok
    .gitea/workflows/b.yaml: ok
    .gitea/workflows/inner.yml: ok
    .forgejo/workflows/c.yml: ok)"));
  EXPECT_EQ(stoker({"check", "."}).output, checked.output);
  EXPECT_EQ(stoker({"check", ".github/workflows/", ".github/actions"}).output,
            stoker({"check", ".github"}).output);
  write(".gitea/workflows/b.yaml", "on: push\njobs: {}\nnmae: x");
  EXPECT_EQ(stoker({"check"}).exit_code, 2);
}

}  // namespace
}  // namespace stoker::testing
