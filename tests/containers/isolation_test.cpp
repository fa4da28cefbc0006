#include "tests/containers/bed.hpp"

namespace stoker::testing {
namespace {

constexpr std::string_view kForksPayload = R"({"pull_request": {"number": 1,
  "head": {"ref": "fix", "repo": {"full_name": "stranger/project"}},
  "base": {"ref": "main", "repo": {"full_name": "local/project"}}}})";

TEST_F(OnDocker, AStepsOwnContainerMountsTheJobsFiles) {
  write_job(R"~(
    strategy: {matrix: {n: [1, 2]}}
    steps:
      - run: |
          if [[ ${{ matrix.n }} = 1 ]]; then puppet wait; else puppet open; fi
          for folder in "$PWD" "$(mktemp -d)" "$RUNNER_TEMP"; do
            echo ${{ matrix.n }} > "$folder/given"
            docker run --rm --network none -v "$folder:/x" localhost/bare:1 cp /x/given /x/made
            cat "$folder/made"
          done | xargs echo ">")~");
  const auto result = run({"--slots", "2"});
  EXPECT_EQ(result.seen(), "1 1 1|2 2 2") << result.output;
}

class OnDockerWithoutRoot : public OnDocker {
 protected:
  // Two jobs in a row, whose containers leave files of root's.
  void expect_that_nobody_can_use_it(std::string_view level, const Strings& options) {
    environment_.set("STOKER_ISOLATION", "fresh");
    environment_.set("STOKER_SHARED_PATHS", "none");
    // LeakSanitizer has to trace its own process, which a worker does not allow.
    environment_.set("ASAN_OPTIONS", environment_.get("ASAN_OPTIONS") + ":detect_leaks=0");
    auto daemon = start(options);
    ASSERT_TRUE(daemon.wait_for(concat("Isolation: fresh (", level)));
    write_job(R"~(
      steps:
        - uses: actions/checkout@v4
        - run: |
            echo "$(id -un) has" *; temp=$(mktemp -d); echo given > "$temp/file"
            docker run --rm --network none -v "$PWD:/x" -v "$temp:/y" localhost/bare:1 cp /y/file /x
            cat file
        - uses: docker://localhost/bare:1
          with: {args: 'sh -c "mkdir -m 700 closed; touch closed/file"'})~");
    for (int job = 0; job < 2; ++job) {
      const auto result = stoker({"submit", "-f", "ci.yml"});
      EXPECT_EQ(result.exit_code, 0) << result.output;
      EXPECT_THAT(result.output,
                  ::testing::AllOf(HasSubstr("Z nobody has ci.yml\n"), HasSubstr("Z given\n"),
                                   Not(HasSubstr("##[warning]"))));
    }
  }
};

TEST_F(OnDockerWithoutRoot, AJobUserHasTheSocketAtTheFullLevel) {
  shell(R"(chmod 755 "$BOX")");
  expect_that_nobody_can_use_it("full", {"start", "--job-user", "nobody"});
}

TEST_F(OnDockerWithoutRoot, AnOrdinaryAccountHasTheSocketAtTheRootlessLevel) {
  shell(R"(cp "$STOKER" "$BOX/stoker"; chown -R nobody:nogroup "$BOX")");
  environment_.set("PATH", "/usr/local/bin:/usr/bin:/bin");
  // A user namespace gets no /proc while parts of the only one are covered, as the bed's are.
  launcher_ = {"/usr/bin/unshare", "--mount-proc", "sh", "-c",
               R"(exec setpriv --reuid nobody --regid nogroup --clear-groups "$BOX/stoker" "$@")"};
  expect_that_nobody_can_use_it("rootless", {"start"});
}

// A fresh machine has a temporary folder of its own, so its job cannot see these.
TEST_F(OnDocker, AListedVolumeIsMadeIfMissingAndNoLinkLeadsOutOfIt) {
  shell(R"(mkdir "$BOX/outside"; ln -s "$BOX/home" "$BOX/outside/link")");
  const auto listed = (box_.path() / "outside").string();
  const auto mounting = [&](std::string_view name) {
    return run_job(concat("container: {image: 'localhost/bare:1', volumes: ['", listed, "/", name,
                          ":/data']}\nsteps: [{run: 'echo > /data/made'}]"),
                   {"--container-volumes", listed});
  };
  EXPECT_EQ(mounting("new").conclusion(), "success");
  EXPECT_EQ(mounting("link").conclusion(), "failure");
  EXPECT_EQ(shell(R"(cd "$BOX"; find . -name made)"), "./outside/new/made");
}

TEST_P(OnBoth, AForkHasContainersButNoSocketOrDockerActionAndLeavesNothing) {
  environment_.set("STOKER_ISOLATION", "fresh");
  environment_.set("STOKER_PASS_ENV", "DOCKER_HOST");
  box_.write("fork.json", kForksPayload);
  auto daemon = start({"start", "--container-socket=true"});
  ASSERT_TRUE(daemon.wait_for("is serving"));
  const auto submit_fork = [&](std::string_view keys) {
    write_job(keys);
    return stoker({"submit", "-f", "ci.yml", "--payload", "../fork.json"});
  };

  EXPECT_THAT(submit_fork("steps: [{uses: 'docker://localhost/bare:1'}]").output,
              HasSubstr("A fork's code cannot use Docker actions"));
  EXPECT_THAT(submit_fork(R"~(
    steps:
      - run: docker version || test -S /var/run/docker.sock || echo "no socket $((1 + 1))")~")
                  .output,
              HasSubstr("Z no socket 2\n"));

  const auto contained = submit_fork(R"~(
    container: localhost/tools:1
    services:
      store:
        image: localhost/tools:1
        command: redis-server --protected-mode no
        options: --health-cmd "redis-cli ping" --health-interval 500ms --health-retries 200
    steps:
      - uses: actions/checkout@v4
      - run: |
          test ! -e /var/run/docker.sock
          for place in . .. ~ "$RUNNER_TEMP" "$RUNNER_TOOL_CACHE"; do touch "$place/from-fork"; done
          echo "$(redis-cli -h store ping) to" *.yml)~");
  EXPECT_EQ(contained.exit_code, 0);
  EXPECT_THAT(contained.output, HasSubstr("Z PONG to ci.yml\n"));
  EXPECT_THAT(names_of_survivors(), Not(::testing::Contains("redis-server")));
  EXPECT_EQ(shell(R"(find "$BOX" -name from-fork)"), "");
}

}  // namespace
}  // namespace stoker::testing
