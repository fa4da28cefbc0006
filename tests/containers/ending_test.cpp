#include "tests/containers/bed.hpp"

namespace stoker::testing {
namespace {

constexpr std::string_view kService =
    "services: {idle: {image: 'localhost/bare:1', command: sleep 999}}\n";

TEST_P(OnBoth, ACancelEndsTheStepsProcessesAndLeavesNoContainer) {
  write_job(concat(kService, unindent(R"~(
    container: localhost/tools:1
    steps:
      - run: sleep 100001 > /dev/null 2>&1 &
      - shell: bash
        run: |
          trap 'echo "> interrupted"; exit 1' INT
          setsid sleep 100002 &
          (env -i sleep 100003 &)
          (trap '' INT TERM; exec sleep 100004) &
          echo "ready $((1 + 1))"; wait
      - if: always()
        run: ps -o args | sed -n 's/^sleep/> sleep/p')~")));
  auto running = start_run({"--cancel-grace", "3s"});
  ASSERT_TRUE(running.wait_for("ready 2"));
  EXPECT_GT(count_processes("sleep"), 1U);
  send_signal("INT", running);
  const auto result = finish_run(running);
  EXPECT_EQ(result.conclusion(), "cancelled");
  EXPECT_EQ(result.seen(), "interrupted|sleep 100001") << result.output;
  EXPECT_EQ(count_processes("sleep"), 0U);
  EXPECT_EQ(leftovers(), "");
}

TEST_P(OnBoth, ACancelEndsADockerAction) {
  write_job(R"~(
    steps:
      - uses: docker://localhost/bare:1
        with: {args: 'sh -c "sleep 999 & echo ready $((1 + 1)); exec sleep 999"'}
      - if: always()
        run: echo "> $($ENGINE ps --all --quiet | wc -l) containers")~");
  auto running = start_run({"--cancel-grace", "300ms"});
  ASSERT_TRUE(running.wait_for("ready 2"));
  send_signal("INT", running);
  const auto result = finish_run(running);
  EXPECT_EQ(result.conclusion(), "cancelled");
  EXPECT_EQ(result.seen(), "0 containers") << result.output;
}

TEST_F(OnDocker, ATimeoutEndsAStepThatHasDroppedItsVariables) {
  const auto result = run_job(R"~(
    container: localhost/bare:1
    steps:
      - run: sleep 100001 > /dev/null 2>&1 &
      - {timeout-minutes: 0.03, run: exec env -i sleep 100002}
      - if: always()
        run: ps -o args | sed -n 's/^sleep/> sleep/p')~");
  EXPECT_THAT(result.errors(), HasSubstr("has timed out after 0.03 minutes"));
  EXPECT_EQ(result.seen(), "sleep 100001") << result.output;
}

TEST_F(OnDocker, AContainerWhoseProcessesCannotBeListedIsRestarted) {
  write_job(R"~(
    container: localhost/tools:1
    steps:
      - run: rm /bin/cat; echo "ready $((1 + 1))"; sleep 999
      - if: always()
        run: echo "> $(ps -o args | grep -c ^sleep)")~");
  auto running = start_run();
  ASSERT_TRUE(running.wait_for("ready 2"));
  send_signal("INT", running);
  const auto result = finish_run(running);
  EXPECT_EQ(result.seen(), "0") << result.output;
  EXPECT_THAT(result.output, HasSubstr("Restarting the container"));
}

TEST_P(OnBoth, AKilledWorkerLeavesNothingInTheEngine) {
  write("built/Dockerfile", "FROM localhost/bare:1\nCMD [\"true\"]");
  write_job(concat(kService, unindent(R"~(
    container: {image: 'localhost/bare:1', volumes: ['named:/named', /anonymous]}
    steps:
      - uses: actions/checkout@v4
      - uses: ./built
      - run: echo "ready $((1 + 1))"; sleep 999)~")));
  auto daemon = start({"start"});
  ASSERT_TRUE(daemon.wait_for("is serving"));
  auto job = start({"submit", "-f", "ci.yml"});
  ASSERT_TRUE(job.wait_for("ready 2")) << job.output();
  EXPECT_EQ(split_lines(leftovers()).size(), 6U) << leftovers();
  kill(worker_of_job(1));
  EXPECT_EQ(job.wait(), 1);
  EXPECT_EQ(leftovers(), "") << job.output();
  EXPECT_EQ(shell(R"(find "$BOX/runner/_work" -path '*/_temp/*' -o -name _job)"), "");
}

TEST_F(OnDocker, WhatAFailingEngineKeptGoesWithTheNextJob) {
  box_.write("flaky/docker", concat("#!/bin/sh\n[ ! -e \"$BOX/out/down\" ] && exec ",
                                    shell("command -v docker"), " \"$@\"\n"));
  shell(R"(chmod +x "$BOX/flaky/docker")");
  add_to_path(box_.path() / "flaky");
  auto daemon = start({"start"});
  ASSERT_TRUE(daemon.wait_for("is serving"));
  write_job(concat(kService, R"(steps: [{run: 'touch "$BOX/out/down"'}])"));
  EXPECT_THAT(stoker({"submit", "-f", "ci.yml"}).output,
              HasSubstr("Cannot remove the job's containers"));

  shell(R"(rm "$BOX/out/down")");
  EXPECT_NE(leftovers(), "");
  write_job(concat(kService, "steps: [{run: echo}]"));
  EXPECT_EQ(stoker({"submit", "-f", "ci.yml"}).exit_code, 0);
  EXPECT_EQ(leftovers(), "");
}

TEST_F(OnDocker, FilesThatRootMadeDoNotBreakALaterCheckout) {
  write("file", "");
  write_job(R"~(
    container: localhost/bare:1
    steps:
      - uses: actions/checkout@v4
      - run: echo "> $(id -u)" *; mkdir -m 700 secret; touch secret/file
      - uses: actions/checkout@v4
      - run: |
          echo ">" *
          for place in . "$RUNNER_TEMP" "$RUNNER_TOOL_CACHE" ~; do mkdir -p "$place/made/deep"; done
          rm /bin/chown /bin/find)~");
  const auto output = shell_without_root(R"~(
    git init -q; git add .; git commit -qm first
    mkfifo "$BOX/log"; "$STOKER" start > "$BOX/log" 2>&1 &
    exec 3< "$BOX/log"; grep -q 'is serving' <&3; cat <&3 > /dev/null &
    for job in 1 2; do "$STOKER" submit -f ci.yml | sed -n 's/^[^ ]*Z \(> \|##.warning\|##.error\)//p'; done
    "$STOKER" drain > /dev/null; wait
    cd "$BOX/runner/_work"; echo project* $(find . ! -user nobody) $(find . -path './_temp/*' -o -name _job))~");
  EXPECT_EQ(output, "0 ci.yml file\nci.yml file\n0 ci.yml file\nci.yml file\nproject");
}

}  // namespace
}  // namespace stoker::testing
