#include "platform/files.hpp"
#include "tests/e2e/harness.hpp"

namespace stoker::testing {
namespace {

using Housekeeping = EndToEnd;

TEST_F(Housekeeping, ThePolicySaysWhetherAWorkspaceIsKept) {
  write_job(
      R"(steps: [{run: 'if [[ -e left ]]; then echo "> kept"; else echo "> empty"; fi; echo > left'}])");
  const auto left = box_.path() / "runner/_work/project/project/left";
  for (const auto& [policy, seen] :
       {std::pair{"keep", "empty"}, {"keep", "kept"}, {"clean", "empty"}}) {
    auto daemon = start({"start", "--once", "--workspace-policy", policy});
    ASSERT_TRUE(daemon.wait_for("is serving"));
    EXPECT_THAT(stoker({"submit", "-f", "ci.yml"}).output, HasSubstr(concat("Z > ", seen)));
    EXPECT_EQ(daemon.wait(), 0);
    EXPECT_EQ(platform::path_exists(left), policy == std::string_view("keep"));
  }
}

TEST_F(Housekeeping, TheToolCacheLosesWhatWasUsedLongestAgoIfItHasALimit) {
  ON_HOST_ONLY("a job that may change the machine's tool cache");
  const auto tools = box_.path() / "tools";
  environment_.set("RUNNER_TOOL_CACHE", tools.string());
  const auto use = [&](const std::string& name, const Strings& options) {
    box_.write(tools / name / "1.0/x64/file", std::string(1000, 'x'));
    box_.write(tools / name / "1.0/x64.complete", "");
    return run_job(concat("steps: [{run: 'echo \"$RUNNER_TOOL_CACHE/", name,
                          "/1.0/x64\" >> \"$GITHUB_PATH\"'}]"),
                   options)
        .lines_after("Evicted ");
  };
  for (const auto* name : {"a", "b", "c"}) EXPECT_EQ(use(name, {}), "");
  EXPECT_EQ(use("a", {"--tool-cache-size", "2.5kB"}),
            "b/1.0/x64 (1000 B) to keep the tool cache within 2.4 KiB");
  EXPECT_FALSE(platform::path_exists(tools / "b/1.0/x64.complete"));
}

}  // namespace
}  // namespace stoker::testing
