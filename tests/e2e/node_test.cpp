#include "tests/e2e/depot.hpp"

namespace stoker::testing {
namespace {

class Node : public WithDepot {
 protected:
  void SetUp() override {
    WithDepot::SetUp();
    if (IsSkipped()) return;
    write("js/action.yml", "runs: {using: node24, main: main.js}");
    write("js/main.js", "console.log('>', process.versions.node.split('.')[0])");
    write_job("steps: [{uses: actions/checkout@v4}, {uses: ./js}, {uses: ./js}]");
    // A stand-in that says its version.
    shell(R"~(
      fake() { mkdir -p "$1"; printf '#!/bin/sh\n[ "$1" = --version ] && echo v%s || echo "> %s"\n' $2 $2 > "$1/node"; chmod +x "$1/node"; }
      cd "$BOX"; fake old 18.0.0; fake node-v24.1.0/bin 24.1.0
      mkdir server/latest-v24.x; cd server/latest-v24.x
      tar czf node-v24.1.0-linux-$(uname -m | sed 's/x86_64/x64/; s/aarch64/arm64/').tar.gz -C "$BOX" node-v24.1.0
      sha256sum *.gz > SHASUMS256.txt)~");
  }
};

TEST_F(Node, IsDownloadedOnceIfTheOneOnPathIsOfAnotherVersion) {
  add_to_path(box_.path() / "old");
  environment_.set("STOKER_NODE_URL", url_);
  for (int job = 0; job < 2; ++job) EXPECT_EQ(run().seen(), "24.1.0|24.1.0");
  EXPECT_EQ(shell(R"(grep -c tar.gz "$BOX/server/requests")"), "1");
}

TEST_F(Node, ASlowDownloadShowsProgressAndAKillLeavesNothingThatCounts) {
  add_to_path(box_.path() / "old");
  environment_.set("STOKER_NODE_URL", url_);
  shell(R"(cd "$BOX"/server/latest*; touch $(ls *.gz).slow)");
  auto daemon = start({"start"});
  ASSERT_TRUE(daemon.wait_for("is serving"));
  auto first = start({"submit", "-f", "ci.yml"});
  ASSERT_TRUE(first.wait_for(" B so far"));
  kill(worker_of_job(1));
  EXPECT_EQ(first.wait(), 1);
  shell(R"(rm "$BOX"/server/latest*/*.slow)");
  EXPECT_THAT(stoker({"submit", "-f", "ci.yml"}).output, HasSubstr("Z > 24.1.0\n"));
}

TEST_F(Node, ComesFromCondaForgeIfItCannotBeDownloaded) {
  REQUIRE_CONDA_FORGE();
  add_to_path(box_.path() / "old");
  environment_.set("STOKER_NODE_URL", url_ + "/absent");
  EXPECT_EQ(run().seen(), "24|24");
}

TEST_F(Node, AnotherVersionIsTheLastResort) {
  restrict_path_to("git");
  EXPECT_THAT(run().errors(), HasSubstr("Node.js 24 is not in " + box_.path().string()));
  add_to_path(box_.path() / "old");
  const auto result = run();
  EXPECT_EQ(result.seen(), "18.0.0|18.0.0");
  EXPECT_THAT(result.output, HasSubstr("old/node instead."));
}

}  // namespace
}  // namespace stoker::testing
