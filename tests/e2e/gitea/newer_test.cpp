#include <optional>

#include "agent/wire/wire.hpp"
#include "common/crypto/crypto.hpp"
#include "platform/programs.hpp"
#include "tests/e2e/harness.hpp"

namespace stoker::testing {
namespace {

// Against newer.py, since neither Forgejo 15 nor Gitea 1.27 is packaged.
class NewerServers : public EndToEnd {
 protected:
  static constexpr const char* kUuid = "0a1b2c3d-0000-4000-8000-0123456789ab";

  void SetUp() override {
    NOT_ON_WINDOWS("Python");
    REQUIRE_TOOL("python3");
  }

  void serve(const std::string& product) {
    server_.emplace(*platform::find_program("python3", environment_.get("PATH")),
                    Strings{"-B", test_source("e2e/gitea/newer.py").string(), product, "task.json"},
                    box_.path(), environment_);
    ASSERT_TRUE(server_->wait_for(" .")) << server_->output();
    url_ = split(server_->output(), ' ').at(1);
  }

  [[nodiscard]] Finished register_with(Strings options) const {
    options.insert(options.begin(),
                   {"register", "--url", url_, "--labels", "metal", "--token", "the-runners-own"});
    return stoker(options);
  }

  // Gives what the server has printed after "> ".
  std::string run_task(std::string_view payload, std::string_view result,
                       const Object& needs = {}) {
    box_.write("task.json", wire::write(Object{{"workflowPayload", to_base64(unindent(payload))},
                                               {"needs", needs}}));
    EXPECT_EQ(register_with({"--uuid", kUuid}).exit_code, 0);
    const auto daemon = stoker({"start", "--once"});
    EXPECT_TRUE(server_->wait_for(concat("ended ", result))) << daemon.output << server_->output();
    const auto lines = split_lines(server_->output());
    return RunResult{.log = {lines.begin(), lines.end()}}.seen();
  }

  std::optional<Program> server_;
  std::string url_;
};

TEST_F(NewerServers, ARunnerFromForgejosPageIsConnectedByItsUuid) {
  serve("forgejo");
  const auto expect = [&](const Strings& options, int exit_code, const std::string& words) {
    const auto finished = register_with(options);
    EXPECT_EQ(finished.exit_code, exit_code) << finished.output;
    EXPECT_THAT(finished.output, HasSubstr(words));
    return finished.output;
  };
  expect({}, 2, "give it with --uuid");
  expect({"--uuid", "7"}, 2, "--uuid is not a UUID");
  expect({"--uuid", kUuid, "--kind", "github", "--url", url_ + "/demo"}, 2, "Leave --uuid out");
  expect({"--uuid", kUuid, "--token", "other"}, 2, "no runner with that UUID and token");
  expect({"--uuid", kUuid}, 0, "Registered from-the-page with Forgejo");
  EXPECT_TRUE(server_->wait_for("labels metal\n"));
  EXPECT_EQ(parse_json(box_.read("runner/.runner"))["id"].to_number(), 7);
  EXPECT_THAT(expect({"--uuid", kUuid, "--replace"}, 0, "Registered"), Not(HasSubstr("earlier")));
}

TEST_F(NewerServers, ForgejosJobOfAReusableWorkflowRuns) {
  serve("forgejo");
  const Object need{{"result", "RESULT_SUCCESS"}, {"outputs", Object{{"v", "built"}}}};
  EXPECT_EQ(run_task(R"~(
    jobs:
      call.second:
        runs-on: metal
        if: needs[format('__namespace.{0}.{1}', '', 'build')].result == 'success'
        container: {options: --init}
        steps:
          - run: |
              echo "> $FORGEJO_JOB ${{ forge.repository }} ${{ needs['call.first'].outputs.v }}"
              echo "> ${FORGEJO_TOKEN^^} ${GITHUB_TOKEN^^}"
              echo unwanted >> "$FORGEJO_STEP_SUMMARY"
          - {run: 'echo "> $GITHUB_TOKEN"', env: {GITHUB_TOKEN: mine}}
    __metadata: {workflow_call_parent: b5a9})~",
                     "RESULT_SUCCESS", {{"call.first", need}, {"__namespace..build", need}}),
            "call.second demo/app built|JOB-TOKEN JOB-TOKEN|mine");
  EXPECT_THAT(server_->output(), Not(HasSubstr("upload")));
}

TEST_F(NewerServers, GiteaGetsSummariesAsFarAsTheyFitEvenOfACancelledJob) {
  serve("gitea");
  EXPECT_EQ(run_task(R"~(
    jobs:
      t:
        runs-on: metal
        steps:
          - run: echo "#${{ github.token }}${GITHUB_TOKEN:-}" >> "$GITEA_STEP_SUMMARY"
          - run: printf 'a%0600000d' 0 >> "$GITHUB_STEP_SUMMARY"
          - run: printf 'b%0600000d' 0 >> "$GITHUB_STEP_SUMMARY"
          - run: echo "> cancel me"; exec sleep 600
          - {if: always(), run: echo tidied >> "$GITHUB_STEP_SUMMARY"})~",
                     "RESULT_CANCELLED"),
            "cancel me|0/summary text/markdown #***|1/summary text/markdown a0000000000000000000|"
            "4/summary text/markdown tidied");
}

}  // namespace
}  // namespace stoker::testing
