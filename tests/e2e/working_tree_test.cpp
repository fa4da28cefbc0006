#include "tests/e2e/harness.hpp"

namespace stoker::testing {
namespace {

class WorkingTree : public EndToEnd {
 protected:
  void SetUp() override {
    NOT_ON_WINDOWS("git");
    REQUIRE_TOOL("git");
  }
};

TEST_F(WorkingTree, TakesTheWorkingTreeAsItStandsAndLeavesItAlone) {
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

TEST_F(WorkingTree, InAGitHookNeitherItNorAStepTouchesTheUsersRepository) {
  write_job("steps: [{uses: actions/checkout@v4}, {run: git reset --hard}]");
  EXPECT_EQ(shell(R"(
    git init -q; echo old > file; git add .; git commit -qm first
    git worktree add -q ../linked; cd ../linked; echo new > file
    hook=../project/.git/hooks/pre-commit; mkdir -p "${hook%/*}"
    echo '"$STOKER" run ci.yml > /dev/null' > $hook; chmod +x $hook
    git commit -qam second; echo $(git show HEAD:file; git remote; git rev-list --count HEAD))"),
            "new 2");
}

TEST_F(WorkingTree, NeverReachesThroughALinkThatReplacedAFolder) {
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

TEST_F(WorkingTree, LeavesOutTheDaemonsFilesAndTheSecretsFile) {
  environment_.set("STOKER_DIR", project_.string());
  write("secrets.env", "KEY=hunter2");
  write(".env", "TOKEN=hunter2");
  write_job(R"(steps: [{uses: actions/checkout@v4}, {run: 'echo "files:" $(find . -type f)'}])");
  auto daemon = start({"start"});
  ASSERT_TRUE(daemon.wait_for("is serving"));
  EXPECT_THAT(stoker({"submit", "-f", "ci.yml", "--secret-file", "secrets.env"}).output,
              HasSubstr("Z files: ./ci.yml\n"));
}

TEST_F(WorkingTree, RefusesAWorkspaceInsideTheWorkingTree) {
  environment_.set("STOKER_SHARED_PATHS", "none");  // All of the box is the work folder.
  write("project/precious", "mine");
  write_job("steps: [{uses: actions/checkout@v4}]");
  auto daemon = start({"start", "--work-dir", box_.path().string(), "--workspace-policy", "clean"});
  ASSERT_TRUE(daemon.wait_for("is serving"));
  EXPECT_THAT(stoker({"submit", "-f", "ci.yml"}).output, HasSubstr("overlaps the working tree"));
  EXPECT_EQ(box_.read("project/project/precious"), "mine");
}

TEST_F(WorkingTree, TakesWhatWasSubmittedIfHeadHasMovedSince) {
  environment_.set("STOKER_SHARED_PATHS", project_.string());
  write_job(R"~(
    steps:
      - run: cd "$BOX/project"; echo later > file; git commit -qam second; echo dirty > file
      - uses: actions/checkout@v4
      - run: test "$(git rev-parse HEAD)" = "$GITHUB_SHA"; echo ">" $(cat file))~");
  // A fresh machine's home has no .gitconfig.
  shell(
      "git init -q; cat ~/.gitconfig >> .git/config; echo submitted > file; git add .; git commit "
      "-qm first");
  const auto result = run();
  EXPECT_EQ(result.seen(), "submitted");
  EXPECT_EQ(result.lines_after("##[warning]"), "");
}

TEST_F(WorkingTree, TakesWhatHistoryAShallowCloneHas) {
  shell(R"(
    git init -q ../whole; for n in 1 2 3; do git -C ../whole commit -q --allow-empty -m $n; done
    git clone -q --depth 2 "file://$BOX/whole" .)");
  const auto result = run_job(R"(
    steps:
      - {uses: actions/checkout@v4, with: {fetch-depth: 0}}
      - run: echo ">" $(git log --format=%s))");
  EXPECT_EQ(result.seen() + result.errors(), "Uncommitted changes 3 2");
}

}  // namespace
}  // namespace stoker::testing
