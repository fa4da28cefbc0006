#include "platform/files.hpp"
#include "tests/e2e/harness.hpp"

namespace stoker::testing {
namespace {

// With the settings' defaults, on Windows too.
class FreshRun : public EndToEnd {
 protected:
  FreshRun() { environment_.erase("STOKER_ISOLATION"); }
};

TEST_F(FreshRun, JobsShareNothingAndGetOnlyTheVariablesThatAreNamed) {
  environment_.set_all({{"CLOUD_TOKEN", "mine"}, {"NAMED", "named"}});
  write("ci.yml", R"~(
    on: push
    defaults: {run: {shell: 'bash -e {0}'}}
    jobs:
      a:
        runs-on: x
        steps: [{run: 'echo > built; echo > ~/built; echo > "$RUNNER_TEMP/built"; echo "> [$CLOUD_TOKEN] $NAMED $SET"'}]
      b:
        needs: a
        runs-on: x
        steps: [{run: 'for f in built ~/built "$RUNNER_TEMP/built"; do [ -e "$f" ] || echo "> gone"; done'}])~");
  const auto result = run({"--env", "NAMED", "--env", "SET=a=b"});
  EXPECT_EQ(result.seen(), "[] named a=b|gone|gone|gone") << result.output;
  EXPECT_THAT(result.output, HasSubstr("Isolation: fresh ("));
  EXPECT_FALSE(platform::path_exists(box_.path() / "home/built"));
  const auto unset = stoker({"run", "ci.yml", "--env", "UNSET"});
  EXPECT_EQ(unset.exit_code, 2);
  EXPECT_THAT(unset.output, HasSubstr("--env UNSET is neither"));
}

TEST_F(FreshRun, ASecretsFileMayBeADevice) {
  NOT_ON_WINDOWS("/dev/null");
  EXPECT_EQ(run_job("steps: [{run: 'test -c /dev/null && echo > /dev/null'}]",
                    {"--secret-file", "/dev/null"})
                .conclusion(),
            "success");
}

TEST_F(FreshRun, PathsStayTheSameAndASecretByNameReachesOnlyStepsThatAskAtEitherSetting) {
  environment_.set("CUDA_HOME", "secret");  // A variable that a fresh machine would get.
  for (const char* isolation : {"fresh", "host"}) {
    const auto once = [&] {
      return run_job(R"~(
        steps:
          - run: echo "> [$CUDA_HOME] $GITHUB_WORKSPACE $RUNNER_TEMP"
          - {run: 'echo "> ${#ASKED}"', env: {ASKED: '${{ secrets.CUDA_HOME }}'}})~",
                     {"--isolation", isolation, "--secret", "CUDA_HOME"})
          .seen();
    };
    const auto first = once();
    EXPECT_THAT(first, ::testing::AllOf(::testing::StartsWith("[] "), ::testing::EndsWith("|6")));
    EXPECT_EQ(once(), first);
  }
}

}  // namespace
}  // namespace stoker::testing
