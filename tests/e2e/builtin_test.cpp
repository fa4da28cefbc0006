#include "tests/e2e/harness.hpp"

namespace stoker::testing {
namespace {

class Checkout : public EndToEnd {
 protected:
  void SetUp() override {
    NOT_ON_WINDOWS("git");
    REQUIRE_TOOL("git");
  }

  // A server with octo/lib: "one" is tagged v1, "two" is on trunk, "three" is on topic.
  [[nodiscard]] Strings make_server() const {
    shell(R"(
      git init -q -b trunk "$BOX/server/octo/lib"; cd "$BOX/server/octo/lib"
      commit() { echo "$1" > file; git add file; git commit -qm "$1"; }
      commit one; git tag -am v1 v1; commit two
      git checkout -qb topic; commit three; git update-ref refs/pull/7/merge HEAD; git checkout -q trunk)");
    return {"--server-url", concat("file://", (box_.path() / "server").string())};
  }
};

TEST_F(Checkout, TakesAnyKindOfRefOverAndOverInOneFolder) {
  const auto options = make_server();
  const auto first = shell(R"(git -C "$BOX/server/octo/lib" rev-parse v1^{})");
  std::string steps = "steps:\n";
  for (const auto& inputs : Strings{"", "ref: topic", "ref: v1", "ref: refs/pull/7/merge",
                                    concat("ref: '", first, "'"), "fetch-depth: 0"}) {
    steps += concat("- {uses: actions/checkout@v4, with: {repository: octo/lib, path: lib, ",
                    inputs, "}}\n",
                    "- run: cd lib; echo \">\" $(cat file; git branch --show-current; git rev-list "
                    "--count HEAD; ls); touch litter\n");
  }
  const auto result = run_job(steps, options);
  EXPECT_EQ(
      result.seen(),
      "two trunk 1 file|three topic 1 file|one 1 file|three 1 file|one 1 file|two trunk 2 file");
}

TEST_F(Checkout, SaysWhatItCouldNotDo) {
  const auto result = run_job(R"(
    steps:
      - {uses: actions/checkout@v4, with: {repository: octo/lib, ref: absent}, continue-on-error: true}
      - {uses: actions/checkout@v4, with: {repository: octo/absent}, continue-on-error: true}
      - {uses: actions/checkout@v4, with: {path: ../elsewhere}, continue-on-error: true})",
                              make_server());
  for (const auto* wanted : {"octo/lib: it has no branch or tag 'absent'",
                             "does not appear to be a git repository", "elsewhere' is not under"}) {
    EXPECT_THAT(result.errors(), HasSubstr(wanted));
  }
}

TEST_F(Checkout, TakesTheWorkingTreeAsItStandsAndLeavesItAlone) {
  environment_.set("STOKER_DIR", (project_ / "runner").string());
  write_job(R"(
    steps:
      - {id: c, uses: actions/checkout@v4}
      - run: echo ">" $(ls; cat changed; git branch --show-current) $GITHUB_REPOSITORY ${{ steps.c.outputs.commit == github.sha }}; rm -rf ./* .git)");
  shell(R"(
    git init -q -b work; git remote add origin git@example.com:octo/app.git
    echo old | tee changed deleted > kept; echo ignored > .gitignore; git add .; git commit -qm first
    echo new | tee changed added > ignored; rm deleted; mkdir runner; touch runner/stoker.yml)");
  const std::string fingerprint =
      "find . -path ./runner -prune -o -type f -exec sha256sum {} + | sort";
  const auto before = shell(fingerprint);
  EXPECT_EQ(run().seen(), "added changed ci.yml kept new work octo/app true");
  EXPECT_EQ(shell(fingerprint), before);
}

TEST_F(Checkout, KeepsTheTokenOffCommandLinesAndRemovesItAfterwards) {
  auto options = make_server();
  box_.write("completed.sh",
             "echo \"> after: $(git config --get-regexp 'extraheader|include' | wc -l)\"");
  options.insert(options.end(), {"--secret", "GITHUB_TOKEN=token-value", "--hook-job-completed",
                                 "../completed.sh"});
  const auto result = run_job(R"(
    steps:
      - {uses: actions/checkout@v4, with: {repository: octo/lib}}
      - run: echo ">" $(git config --get-regexp extraheader | grep -o 'AUTHORIZATION.*'))",
                              options);
  EXPECT_EQ(result.seen(), "AUTHORIZATION: basic eC1hY2Nlc3MtdG9rZW46***|after: 0");
  EXPECT_THAT(result.lines_after("[command]"), Not(HasSubstr("***")));
}

TEST_F(Checkout, InAGitHookNeitherItNorAStepTouchesTheUsersRepository) {
  write_job("steps: [{uses: actions/checkout@v4}, {run: git reset --hard}]");
  EXPECT_EQ(shell(R"(
    git init -q; echo old > file; git add .; git commit -qm first
    git worktree add -q ../linked; cd ../linked; echo new > file
    hook=../project/.git/hooks/pre-commit; mkdir -p "${hook%/*}"
    echo '"$STOKER" run ci.yml > /dev/null' > $hook; chmod +x $hook
    git commit -qam second; echo $(git show HEAD:file; git remote; git rev-list --count HEAD))"),
            "new 2");
}

TEST_F(Checkout, NeverReachesThroughALinkThatReplacedAFolder) {
  write_job(
      R"(steps: [{uses: actions/checkout@v4}, {run: 'test -L conf; echo ">" $(cat conf/f nested/g)'}])");
  shell(R"(
    git init -q; mkdir conf; echo kept > conf/f; git add .; git commit -qm first
    mv conf "$BOX/moved"; ln -s "$BOX/moved" conf; git init -q nested; echo inner > nested/g)");
  EXPECT_EQ(run().seen(), "kept inner");
  shell("git add conf");
  EXPECT_EQ(run().seen(), "kept inner");
  EXPECT_EQ(box_.read("moved/f"), "kept\n");
}

TEST_F(Checkout, LeavesOutTheDaemonsFilesAndTheSecretsFile) {
  environment_.set("STOKER_DIR", project_.string());
  write("secrets.env", "KEY=hunter2");
  write(".env", "TOKEN=hunter2");
  write_job(R"(steps: [{uses: actions/checkout@v4}, {run: 'echo "files:" $(find . -type f)'}])");
  auto daemon = start({"start"});
  ASSERT_TRUE(daemon.wait_for("is serving"));
  EXPECT_THAT(stoker({"submit", "-f", "ci.yml", "--secret-file", "secrets.env"}).output,
              HasSubstr("Z files: ./ci.yml\n"));
}

TEST_F(Checkout, RefusesAWorkspaceInsideTheWorkingTree) {
  write("project/precious", "mine");
  write_job("steps: [{uses: actions/checkout@v4}]");
  auto daemon = start({"start", "--work-dir", box_.path().string()});
  ASSERT_TRUE(daemon.wait_for("is serving"));
  EXPECT_THAT(stoker({"submit", "-f", "ci.yml"}).output, HasSubstr("overlaps the working tree"));
  EXPECT_EQ(box_.read("project/project/precious"), "mine");
}

TEST_F(Checkout, TakesTheSubmittedCommitIfHeadHasMovedSince) {
  write_job(R"~(
    steps:
      - run: cd "$BOX/project"; echo later > file; git commit -qam second; echo dirty > file
      - uses: actions/checkout@v4
      - run: test "$(git rev-parse HEAD)" = "$GITHUB_SHA"; echo ">" $(cat file))~");
  shell("git init -q; echo submitted > file; git add .; git commit -qm first");
  const auto result = run();
  EXPECT_EQ(result.seen(), "submitted");
  EXPECT_THAT(result.lines_after("##[warning]"), HasSubstr("HEAD has moved"));
}

using SetupPython = EndToEnd;

TEST_F(SetupPython, WrapsASystemPythonSoThatAJobCannotChangeIt) {
  NOT_ON_WINDOWS("coreutils");
  REQUIRE_TOOL("python3");
  const auto version = shell("python3 -c 'import platform; print(platform.python_version())'");
  const auto result = run_job(R"~(
    steps:
      - {id: py, uses: actions/setup-python@v5, with: {python-version: 3.x}}
      - shell: python
        run: |
          import os, sysconfig
          own = sysconfig.get_path("purelib").startswith(os.environ["RUNNER_TEMP"])
          print(">", "${{ steps.py.outputs.python-version }}", own)
      - run: test "$(command -v pip)" = "$pythonLocation/bin/pip"; echo ">" $(pip --version | cut -c1-3))~");
  EXPECT_EQ(result.seen(), version + " True|pip");
}

TEST_F(SetupPython, PrefersTheNewestCompleteMatchInTheToolCache) {
  NOT_ON_WINDOWS("coreutils");
  environment_.set("RUNNER_TOOL_CACHE", (box_.path() / "tools").string());
  const auto result = run_job(R"(
    steps:
      - run: |
          arch=${RUNNER_ARCH,,}; cd "$RUNNER_TOOL_CACHE"
          for v in 3.1.9 3.1.10 3.1.11 3.10.0; do mkdir -p Python/$v/$arch; touch Python/$v/$arch.complete; done
          rm Python/3.1.11/$arch.complete
      - {uses: actions/setup-python@v5, with: {python-version: '3.1'}}
      - run: |
          first=${PATH%%:*}; folder=${pythonLocation%/*}
          echo "> ${folder##*/} ${LD_LIBRARY_PATH#"$pythonLocation"} ${first#"$pythonLocation"}")");
  EXPECT_EQ(result.seen(), "3.1.10 /lib /bin");
}

TEST_F(SetupPython, SaysWhereItLooked) {
  environment_.set("PATH", (box_.path() / "nothing").string());
  const auto errors =
      run_job("steps: [{uses: actions/setup-python@v5, with: {python-version: '3.99'}}]").errors();
  EXPECT_THAT(errors, HasSubstr("Python 3.99 is neither in "));
  EXPECT_THAT(errors, HasSubstr("nor on PATH (found: none). Install it, or put micromamba"));
}

}  // namespace
}  // namespace stoker::testing
