#include "tests/containers/bed.hpp"

namespace stoker::testing {
namespace {

TEST_P(OnBoth, StandardErrorCannotOvertakeAMask) {
  write("turns.sh", R"~(
    for n in $(seq 200); do echo "::add-mask::hush-$1-$n-end"; echo "hush-$1-$n-end" >&2; done
    echo "> $1 $([ /proc/$$/fd/1 -ef /proc/$$/fd/2 ] && echo joined)")~");
  write("act/action.yml", "{inputs: {odd-name: {}}, runs: {using: node20, main: main.js}}");
  write("act/main.js", R"~(
    const fs = require("fs");
    console.log(">", process.env["INPUT_ODD-NAME"], fs.fstatSync(1).ino === fs.fstatSync(2).ino))~");
  const auto result = run_job(R"~(
    container: localhost/tools:1
    steps:
      - uses: actions/checkout@v4
      - run: rm -rf "$RUNNER_TEMP"/_runner_file_commands/join*; sh turns.sh step
      - {uses: ./act, with: {odd-name: kept}}
      - {uses: 'docker://localhost/bare:1', with: {args: sh turns.sh action}}
      - {shell: 'absent {0}', run: ':'})~");
  EXPECT_EQ(result.seen(), "step joined|kept true|action joined") << result.output;
  EXPECT_THAT(result.output, Not(HasSubstr("hush-")));
  EXPECT_THAT(result.output, HasSubstr("Cannot run \"absent\""));
}

TEST_F(OnDocker, TheLogSaysSoWhereTheStreamsCannotBeJoined) {
  shell(R"(cd "$BOX"; mkdir -p runner/_work; mount -o bind,noexec runner/_work runner/_work)");
  const auto result = run_job(R"~(
    container: localhost/bare:1
    steps:
      - run: echo "> one"
      - run: echo "> two"
      - {uses: 'docker://localhost/bare:1', with: {args: echo "> action"}})~");
  shell(R"(umount --lazy "$BOX/runner/_work")");
  EXPECT_EQ(result.seen(), "one|two|action") << result.output;
  // Once for each container.
  const auto warns = [](const std::string& line) { return contains(line, "not mounted noexec"); };
  EXPECT_EQ(std::ranges::count_if(result.log, warns), 2) << result.output;
}

TEST_F(OnDocker, AStepsOwnMountIsOfTheJobsFilesOrIsRefused) {
  environment_.set("STOKER_ISOLATION", "fresh");
  const auto result = run_job(R"~(
    steps:
      - run: |
          inside() { docker run --rm --network none "${@:2}" localhost/bare:1 sh -c "$1"; }
          mkdir /tmp/own /etc/made; echo warm > ~/.cache/file; ln -s ~/.cache link; ln -s /tmp/own away
          echo ">" $(echo piped | inside 'cat /a/file /b/file -; test -S /s && test -s /c && echo system' -i \
            -v ~/.cache:/a --mount "type=bind,source=$PWD/link,target=/b" \
            -v /var/run/docker.sock:/s -v /etc/passwd:/c:ro)
          for path in /tmp/own "$PWD/away" ~ /etc/made /etc /opt/absent; do
            inside true --mount "type=bind,source=$path,target=/x" 2>&1 | grep -c "shared_paths: $path" || true
          done | xargs echo ">")~");
  EXPECT_EQ(result.seen(), "warm warm piped system|1 1 1 1 1 1") << result.output;
}

}  // namespace
}  // namespace stoker::testing
