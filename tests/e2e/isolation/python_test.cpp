#include "platform/system.hpp"
#include "tests/e2e/isolation/levels.hpp"

namespace stoker::testing {
namespace {

TEST_P(AtEachLevel, PythonIsTheJobsOwnAndWithNamespacesHasItsPlaceInTheToolCache) {
  start_daemon();
  const auto prefix =
      work_folder() / "_tool/Python/3.1.0" / to_lower(platform::system().architecture);
  box_.write(prefix / "bin/python", "#!/bin/sh\n");
  box_.write(prefix / "lib/os.py", "given");
  box_.write(Path(prefix).concat(".complete"), "");
  shell(
      concat("chown -R --reference='", work_folder().string(), "' '", work_folder().string(), "'"));
  const std::string_view job = R"~(
    steps:
      - {uses: actions/setup-python@v6, with: {python-version: '3.1'}}
      - run: |
          cd "$pythonLocation"
          [[ $PWD == "$RUNNER_TOOL_CACHE"/Python/3.1.0/* ]] && place=there || place=copied
          echo ">" $place $(cat lib/*)
          echo changed > lib/os.py; echo added > lib/new.py
          grep '^CapPrm' /proc/self/status | tr -d '[:space:]0' | sed 's/^/> /;s/$/\n/')~";
  for (int round = 0; round < 2; ++round) {
    const auto result = submit(job);
    EXPECT_EQ(result.exit_code, 0) << result.output;
    EXPECT_THAT(result.seen(),
                ::testing::StartsWith(level() == "basic" ? "copied given|" : "there given|"));
    if (level() == "rootless") {
      EXPECT_THAT(result.seen(), ::testing::EndsWith("|CapPrm:"));
    }
  }
}

}  // namespace
}  // namespace stoker::testing
