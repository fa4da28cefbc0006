#include "tests/containers/bed.hpp"

namespace stoker::testing {
namespace {

constexpr std::string_view kRedis = R"~(
services:
  store:
    image: localhost/tools:1
    entrypoint: redis-server
    command: --protected-mode no --dir /data
    ports: [6379]
    volumes: ['dump:/data']
    options: --health-cmd "redis-cli ping" --health-interval 500ms --health-retries 200
  absent: {image: '${{ vars.none }}'}
)~";

TEST_P(OnBoth, RedisIsReachedByItsNameAndSharesAVolume) {
  const auto result = run_job(concat(kRedis, unindent(R"~(
    container: {image: 'localhost/tools:1', volumes: ['dump:/dump']}
    steps:
      - run: |
          redis-cli -h store set greeting hello; redis-cli -h store save
          echo "> $(redis-cli -h store get greeting) $(ls /dump)"
          echo "> ${{ job.services.store.network == job.container.network }} ${{ toJSON(job.services.absent) }}")~")));
  EXPECT_EQ(result.seen(), "hello dump.rdb|true null") << result.output;
  EXPECT_THAT(result.output, HasSubstr("store service is healthy."));
  EXPECT_THAT(result.output, HasSubstr("DB saved on disk"));
}

TEST_P(OnBoth, RedisIsReachedByItsPublishedPortAndFromADockerAction) {
  const auto result = run_job(concat(kRedis, unindent(R"~(
    steps:
      - run: |
          echo "> $(redis-cli -p ${{ job.services.store.ports[6379] }} incr visits)"
          $ENGINE exec ${{ job.services.store.id }} redis-cli incr visits
      - uses: docker://localhost/tools:1
        with: {args: 'sh -c "echo \> $(redis-cli -h store incr visits)"'})~")));
  EXPECT_EQ(result.seen(), "1|3") << result.output;
}

TEST_P(OnBoth, JobsWithPortsOfTheirOwnEachReachTheirService) {
  REQUIRE_TOOL("pasta");
  environment_.set("STOKER_ISOLATION", "fresh");
  // Podman makes its bridges only for containers, but the bed's Docker has given pasta a route.
  write_job(concat(kRedis, unindent(R"~(
    strategy: {matrix: {n: [1, 2]}}
    steps:
      - run: echo "> $(redis-cli -p ${{ job.services.store.ports[6379] }} incr visits)")~")));
  const auto result = run({"--slots", "2"});
  EXPECT_EQ(result.seen(), "1|1") << result.output;
  EXPECT_THAT(result.output, HasSubstr("Z Ports: its own"));
}

TEST_P(OnBoth, AJobKeepsItsServiceWhenAnotherEnds) {
  write_job(concat(kRedis, unindent(R"~(
    container: localhost/tools:1
    steps:
      - run: |
          echo "visit $(redis-cli -h store incr visits) at ${{ job.services.store.id }} $((1 + 1))nd"
          redis-cli -h store blpop gate 0
      - run: echo "> $(redis-cli -h store ping)")~")));
  auto daemon = start({"start", "--slots", "2"});
  ASSERT_TRUE(daemon.wait_for("is serving"));
  auto first = start({"submit", "-f", "ci.yml"});
  ASSERT_TRUE(first.wait_for(" 2nd")) << first.output();
  auto second = start({"submit", "-f", "ci.yml"});
  ASSERT_TRUE(second.wait_for(" 2nd")) << second.output();
  const auto visit = split_once(second.output(), "Z visit 1 at ");
  ASSERT_TRUE(visit) << second.output();

  EXPECT_EQ(stoker({"cancel", "1"}).exit_code, 0);
  EXPECT_EQ(first.wait(), 1);
  shell(concat("$ENGINE exec ", visit->after.substr(0, 12), " redis-cli rpush gate open"));
  EXPECT_EQ(second.wait(), 0);
  EXPECT_THAT(second.output(), HasSubstr("Z > PONG\n"));
}

// With a step that must not run, since it would have no container.
std::string job_with_service(std::string_view service) {
  return concat("container: localhost/bare:1\nservices: {db: {image: 'localhost/bare:1', ", service,
                "}}\nsteps: [{if: always(), run: 'echo \"> ran\"'}]");
}

TEST_P(OnBoth, AnUnhealthyServiceFailsSetUpWithItsLog) {
  const auto result = run_job(job_with_service(R"~(
    command: 'sh -c "echo \> no disk; echo ::error::no command; sleep 999"',
    options: '--health-cmd "echo not ready; false" --health-interval 1s --health-retries 1')~"));
  EXPECT_EQ(result.seen(), "no disk") << result.output;
  EXPECT_EQ(result.errors(),
            "Failed to initialize container localhost/bare:1|One or more containers failed to "
            "start. The service db is unhealthy: its health check ended with exit code 1 and said: "
            "not ready");
  EXPECT_THAT(result.steps(), HasSubstr("Initialize containers=failure|"));
}

TEST_F(OnDocker, AServiceThatEndsOrKeepsStartingFailsSetUp) {
  const auto ended = run_job(job_with_service(
      R"(command: 'sh -c "echo \> bad flag; exit 3"', options: --health-cmd false)"));
  EXPECT_EQ(ended.seen(), "bad flag");
  EXPECT_THAT(ended.errors(), HasSubstr("The service db has ended with exit code 3"));

  const auto slow = run_job(
      job_with_service("command: sleep 999, options: --health-cmd true --health-interval 1h"),
      {"--container-start-timeout", "1s"});
  EXPECT_EQ(slow.seen(), "");
  EXPECT_THAT(slow.errors(), HasSubstr("The service db is not healthy after 1s"));
}

TEST_F(OnDocker, ACancelEndsTheWaitForAService) {
  write_job(
      job_with_service("command: sleep 999, options: --health-cmd true --health-interval 1h"));
  auto running = start_run();
  ASSERT_TRUE(running.wait_for("Waiting for the service db"));
  send_signal("INT", running);
  const auto result = finish_run(running);
  EXPECT_EQ(result.conclusion(), "cancelled");
  EXPECT_EQ(result.seen(), "");
}

TEST_P(OnBoth, APrivateImageTakesTheRightLoginAndKeepsNone) {
  environment_.erase("STOKER_CONTAINER_PULL");
  const auto registry = environment_.get("BED_REGISTRY");
  const auto with = [&](std::string_view image, std::string_view password) {
    return run_job(concat("container:\n  image: ", registry, image,
                          "\n  credentials: {username: tester, password: '", password,
                          "'}\nsteps: [{run: 'echo \"> $(cat /etc/image) open\" sesame'}]"));
  };
  EXPECT_EQ(with("/private:1", "open sesame").seen(), "bare ***");
  // The image is on the machine now, and must still not be had.
  EXPECT_THAT(
      with("/private:1", "guess").errors(),
      ::testing::ContainsRegex("Cannot pull the image .*/private:1 as tester: .*unauthorized"));
  EXPECT_THAT(with("/private:1", "${{ secrets.none }}").errors(),
              HasSubstr("Cannot pull the image"));
  EXPECT_THAT(with("/absent:1", "open sesame").errors(), HasSubstr("manifest unknown"));
  shell("$ENGINE rmi $BED_REGISTRY/private:1");
}

TEST_F(OnDocker, AMissingImageOrADeadRegistryFailsSetUp) {
  write_job("container: 127.0.0.1:1/absent:1\nsteps: [{run: echo}]");
  EXPECT_THAT(run({"--container-pull", "never"}).errors(),
              HasSubstr("is not on this machine, and container_pull is never"));
  const auto result = run();
  EXPECT_THAT(result.errors(), HasSubstr("connection refused"));
  EXPECT_EQ(result.lines_after("The pull failed. Trying again in "), "1s.|2s.");
}

TEST_F(OnDocker, PodmanIsFoundWhenDockerDoesNotAnswer) {
  write_job("container: localhost/bare:1\nsteps: [{run: 'echo \"> $container\"'}]");
  const auto host = environment_.get("DOCKER_HOST");
  environment_.set("DOCKER_HOST", "unix:///run/bed-absent.sock");
  EXPECT_THAT(run().errors(), ::testing::ContainsRegex("There is no container engine to use: .*"
                                                       "docker says: Cannot connect"));
  EXPECT_EQ(run({"--container-engine", "auto"}).seen(), "podman");
  environment_.set("DOCKER_HOST", host);
}

}  // namespace
}  // namespace stoker::testing
