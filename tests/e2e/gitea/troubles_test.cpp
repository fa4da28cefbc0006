#include "platform/files.hpp"
#include "tests/e2e/gitea/gitea_server.hpp"

namespace stoker::testing {
namespace {

class GiteaTroubles : public WithGitea {
 protected:
  // The numbers from `first` to `last`, as seen_in() gives them.
  static std::string numbers(int first, int last) {
    Strings all;
    for (int i = first; i <= last; ++i) all.push_back(concat(i));
    return join(all, "|");
  }

  [[nodiscard]] bool has_state_file() const {
    const auto files = platform::list_directory(box_.path() / "runner/.tasks");
    return files && !files->empty();
  }
};

TEST_F(GiteaTroubles, GiteaIsKilledInMidJobAndStoresEveryLineOnce) {
  auto daemon = start_listening();
  push_job(R"(
    steps:
      - run: seq -f '> %g' 1 100; puppet wait; seq -f '> %g' 101 20000; puppet wait
      - run: seq -f '> %g' 20001 20100)");
  gitea_->command({"showing", "> 100"});
  open_gate();
  kill(gitea_->pid());
  EXPECT_TRUE(daemon.wait_for("Cannot report on task 1 for now"));
  EXPECT_THAT(box_.read("runner/logs/stoker.log"),
              ::testing::ContainsRegex("task 1 for now[^\n]* .job 1 of demo/app.\n"));
  gitea_->start();
  gitea_->command({"showing", "> 20000"});
  // And once more, so that the job ends while it is away.
  kill(gitea_->pid());
  open_gate();
  EXPECT_TRUE(daemon.wait_for(": success"));
  gitea_->start();

  const auto job = gitea_->ended(1)["t"];
  EXPECT_EQ(job["conclusion"].to_string(), "success");
  EXPECT_TRUE(seen_in(job) == numbers(1, 20'100));
  EXPECT_EQ(seen_in(job["steps"].items().at(2)), numbers(20'001, 20'100));
}

TEST_F(GiteaTroubles, ANewDaemonGoesOnInTheMiddleOfACalledWorkflow) {
  write(".gitea/workflows/three.yml", R"(
    on: workflow_call
    jobs:
      a: {runs-on: self-hosted, steps: [{run: echo "> 1"}]}
      b: {runs-on: self-hosted, needs: a, steps: [{run: echo "> 2"; puppet wait; echo "> 3"}]}
      c: {runs-on: self-hosted, needs: b, steps: [{run: echo "> 4"}]})");
  auto first = start_listening();
  push_jobs("t: {uses: ./.gitea/workflows/three.yml}");
  gitea_->command({"showing", "> 2"});
  send_signal("KILL", first);

  const auto state_file = platform::list_directory(box_.path() / "runner/.tasks")->front();
  const auto text = box_.read(state_file);
  box_.write(state_file, replace_all(text, R"("format":1)", R"("format":2)"));
  EXPECT_THAT(stoker({"start"}).output, HasSubstr("A newer stoker wrote it"));
  box_.write(state_file, text);
  box_.write("runner/.tasks/damaged.json", "{");

  auto second = start_listening();
  EXPECT_THAT(second.output(), HasSubstr("Cannot resume the task in"));
  ASSERT_EQ(stoker({"drain"}).exit_code, 0);
  open_gate();
  EXPECT_EQ(second.wait(), 0);
  EXPECT_EQ(seen_in(gitea_->ended(1)["t"]), "1|2|3|4");
  EXPECT_FALSE(has_state_file());
}

TEST_F(GiteaTroubles, AJobThatWasCancelledWhileNoDaemonRanDoesNotBegin) {
  write(".gitea/workflows/two.yml", R"(
    on: workflow_call
    jobs:
      a: {runs-on: self-hosted, steps: [{run: echo "> 1"; exec puppet wait}]}
      b: {runs-on: self-hosted, needs: a, if: always(), steps: [{run: echo "> 2"}]})");
  auto first = start_listening();
  push_jobs("t: {uses: ./.gitea/workflows/two.yml}");
  gitea_->command({"showing", "> 1"});
  send_signal("KILL", first);
  open_gate();
  gitea_->command({"cancel"});
  const auto second = start_listening();
  EXPECT_EQ(seen_in(gitea_->ended(1)["t"]), "1");
}

TEST_F(GiteaTroubles, AnUnkindProxyLongLinesAndBadBytesLoseNothing) {
  const auto [front, url] = gitea_->start_front();
  ASSERT_EQ(register_runner({"--url", url + "/forge/"}).exit_code, 0);
  const auto daemon = start_listening();
  push_job(R"~(
    outputs: {small: "${{ steps.s.outputs.small }}", large: "${{ steps.s.outputs.large }}",
              x: "${{ steps.s.outputs.half }}", y: "${{ steps.s.outputs.half }}"}
    steps:
      - uses: actions/checkout@v4
      - id: s
        run: |
          seq -f '> %g' 1 8000
          printf 'bad \xff\xc3 bytes\n['
          printf '€%.0s' $(seq 50000)
          echo ']'
          printf 'half=%0110000d\n' 0 >> "$GITHUB_OUTPUT"
          echo small=yes >> "$GITHUB_OUTPUT"
          printf 'large=%01100000d\n' 0 >> "$GITHUB_OUTPUT")~");
  const auto job = gitea_->ended(1)["t"];
  const auto log = job["log"].to_string();
  EXPECT_EQ(job["conclusion"].to_string(), "success");
  EXPECT_TRUE(seen_in(job) == numbers(1, 8000));
  std::string long_line;
  for (int i = 0; i < 50'000; ++i) long_line += "€";
  EXPECT_TRUE(contains(replace_all(log, "\n… ", ""),
                       concat("bad \uFFFD\uFFFD bytes\n[", long_line, "]\n")));
  EXPECT_THAT(job["outputs"].members().keys(), ::testing::UnorderedElementsAre("small", "x", "y"));
  EXPECT_TRUE(contains(log, "The output 'large' is left out"));
}

}  // namespace
}  // namespace stoker::testing
