#include "tests/containers/bed.hpp"

namespace stoker::testing {
namespace {

TEST_P(OnBoth, AHeldStepsShellIsInItsContainer) {
  write_job(R"~(
    container: localhost/tools:1
    steps:
      - {env: {OWN: mine}, run: test -e /mended})~");
  auto program = start_run({"--hold-on-failure"});
  ASSERT_TRUE(program.wait_for("The job is held")) << program.output();
  shell(R"~(until "$STOKER" shell 1 -- true; do sleep 0.1; done)~");
  EXPECT_EQ(
      shell(
          R"~(echo typed | "$STOKER" shell 1 -- sh -c 'echo $(cat - /etc/image) $OWN $PWD' 2>/dev/null)~"),
      "typed tools mine /__w/project/project");
  EXPECT_EQ(stoker({"shell", "1", "--", "sh", "-c", "echo > /mended; exit 3"}).exit_code, 3);
  EXPECT_EQ(stoker({"retry", "1"}).exit_code, 0);
  EXPECT_EQ(finish_run(program).conclusion(), "success");
}

}  // namespace
}  // namespace stoker::testing
