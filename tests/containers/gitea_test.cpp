#include "tests/containers/bed.hpp"
#include "tests/e2e/gitea/gitea_server.hpp"

namespace stoker::testing {
namespace {

using GiteaOnDocker = WithGitea;

TEST_F(GiteaOnDocker, ALabelGivesAJobItsImage) {
  REQUIRE_ENGINE("docker");
  ASSERT_EQ(register_runner({"--labels", "self-hosted:docker://localhost/tools:1"}).exit_code, 0);
  const auto daemon = start_listening();
  write("private.txt", "from the repository");
  push_job(R"~(
    steps:
      - {name: Fetch, uses: actions/checkout@v4}
      - name: Look
        run: |
          echo "> $(< private.txt) in $(< /etc/image)"
          echo WORD=kept >> "$GITEA_ENV"
      - {name: Again, run: 'echo "> $WORD"'})~");
  const auto job = gitea_->ended(1)["t"];
  EXPECT_EQ(seen_in(job), "from the repository in tools|kept") << job["log"].to_string();
  EXPECT_EQ(steps_of(job),
            "Set up job=success|Fetch=success|Look=success|Again=success|Complete job=success");
}

}  // namespace
}  // namespace stoker::testing
