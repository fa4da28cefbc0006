#include "tests/containers/bed.hpp"

namespace stoker::testing {
namespace {

TEST_P(OnBoth, ADockerfileActionTakesInputsAndGivesOutputs) {
  write("greet/action.yml", R"~(
    inputs: {who-to-greet: {default: world}}
    outputs: {greeting: {}}
    runs:
      using: docker
      image: Dockerfile
      args: ['${{ inputs.who-to-greet }}', '']
      env: {STYLE: 'for ${{ inputs.who-to-greet }}', SHARED: action})~");
  write("greet/Dockerfile", R"~(
    FROM localhost/bare:1
    COPY greet.sh /
    RUN echo built > /etc/image
    ENTRYPOINT ["sh", "/greet.sh"])~");
  write("greet/greet.sh", R"~(
    echo "> $# $(cat /etc/image) $PWD $HOME $STYLE $SHARED $PATH"
    echo "greeting=Hello, $1" >> "$GITHUB_OUTPUT"
    echo LEFT=behind >> "$GITHUB_ENV"
    echo made > file)~");
  const auto result = run_job(R"~(
    env: {SHARED: job}
    steps:
      - uses: actions/checkout@v4
      - run: echo /added >> "$GITHUB_PATH"
      - {id: greet, uses: ./greet, with: {who-to-greet: Mona Lisa}}
      - run: echo "> ${{ steps.greet.outputs.greeting }} $LEFT $(cat file)")~");
  EXPECT_EQ(result.seen(),
            "2 built /github/workspace /github/home for Mona Lisa job /image/bin:/usr/bin:/bin|"
            "Hello, Mona Lisa behind made")
      << result.output;
  EXPECT_EQ(result.lines_after("##[warning]"), "");
}

TEST_F(OnDocker, ARemoteActionHasItsThreeStagesFromOneBuild) {
  box_.write("server/octo/stages/action.yml",
             "runs: {using: docker, image: Dockerfile, pre-entrypoint: /pre, entrypoint: /main, "
             "post-entrypoint: /post}");
  box_.write("server/octo/stages/Dockerfile", "FROM localhost/bare:1\nCOPY pre main post /\n");
  box_.write("server/octo/stages/pre",
             "#!/bin/sh\necho \"> $0 $STATE_last\"; echo last=$0 >> $GITHUB_STATE\n");
  shell(R"(cd "$BOX/server/octo/stages"; chmod +x pre; cp pre main; cp pre post
           git init -q; git add .; git commit -qm v1; git tag v1)");
  const auto result = run_job("steps: [{run: 'echo \"> first\"'}, {uses: octo/stages@v1}]",
                              {"--server-url", file_url(box_.path() / "server")});
  EXPECT_EQ(result.seen(), "/pre |first|/main /pre|/post /main") << result.output;
  EXPECT_THAT(result.lines_after("Remove image: "), ::testing::MatchesRegex("localhost/[^|]+"));
}

TEST_F(OnDocker, AnActionThatFailsOrCannotBeBuiltSaysWhy) {
  write("broken/Dockerfile", "FROM localhost/bare:1\nRUN echo '> compiling'; exit 4");
  write("odd/action.yml", "runs: {using: docker, image: debian}");
  const auto result = run_job(R"~(
    steps:
      - uses: actions/checkout@v4
      - {uses: 'docker://localhost/bare:1', with: {entrypoint: sh, args: -c "exit 3"}}
      - {if: always(), uses: ./broken}
      - {if: always(), uses: ./odd})~");
  EXPECT_THAT(result.errors(),
              ::testing::ContainsRegex("^Docker action failed with exit code 3.\\|Cannot build "
                                       ".*broken/Dockerfile: .*4.*\\|odd/action.yml:1:30: "
                                       "\"debian\" is neither an image nor a Dockerfile"));
  EXPECT_THAT(result.output, HasSubstr("> compiling\n"));
}

}  // namespace
}  // namespace stoker::testing
