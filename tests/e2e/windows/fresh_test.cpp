#include "platform/files.hpp"
#include "tests/e2e/harness.hpp"
#include "tests/support/results.hpp"

namespace stoker::testing {
namespace {

class WindowsFresh : public EndToEnd {
 protected:
  WindowsFresh() {
    default_shell_ = "cmd";
    environment_.erase("STOKER_ISOLATION");
  }

  [[nodiscard]] Finished submit() const { return stoker({"submit", "-f", "ci.yml"}); }
};

TEST_F(WindowsFresh, EachShellHasTheJobsHomeAndTempAndNoVariableOfTheCallers) {
  REQUIRE_TOOL("pwsh");
  REQUIRE_TOOL("node");
  REQUIRE_TOOL("python");
  environment_.set("CLOUD_TOKEN", "mine");
  const auto result = run_job(R"~(
    steps:
    - run: |
        echo cmd> "%USERPROFILE%\mark"
        echo cmd> "%TEMP%\mark"
        echo cmd> "%APPDATA%\mark"
        echo cmd> "%LOCALAPPDATA%\mark"
        echo ^> %HOMEDRIVE%%HOMEPATH%
        echo ^> %TMP%
        if not defined CLOUD_TOKEN echo ^> cmd
    - {shell: bash, run: '[[ -f ~/mark && -f $TEMP/mark ]] && echo "> bash$CLOUD_TOKEN"'}
    - shell: pwsh
      run: |
        Get-Item "$HOME\mark", "$([IO.Path]::GetTempPath())mark" > $null
        "> pwsh$env:CLOUD_TOKEN $env:POWERSHELL_TELEMETRY_OPTOUT"
    - shell: node {0}
      run: |
        const os = require('os');
        for (const folder of [os.homedir(), os.tmpdir()]) require('fs').statSync(folder + '/mark');
        console.log('> node' + (process.env.CLOUD_TOKEN ?? ''));
    - {uses: actions/setup-python@v5, with: {python-version: 3.x}}
    - shell: python
      run: |
        import os, tempfile
        for folder in os.path.expanduser("~"), tempfile.gettempdir(): os.stat(folder + "/mark")
        print("> python" + os.environ.get("CLOUD_TOKEN", ""))
    - run: pip --version)~");
  const auto own = (box_.path() / R"(runner\_work\_run\1\_job)").string();
  EXPECT_EQ(result.seen(), concat(own, "\\home|", own, "\\tmp|cmd|bash|pwsh 1|node|python"))
      << result.output;
  EXPECT_EQ(result.conclusion(), "success");
  EXPECT_THAT(result.output, HasSubstr("its own home and temp, and can reach all else"));
  for (const char* variable : {"USERPROFILE", "TMP", "APPDATA", "LOCALAPPDATA"})
    EXPECT_FALSE(platform::path_exists(Path(environment_.get(variable)) / "mark")) << variable;
}

TEST_F(WindowsFresh, OrphansAreEndedAndOneThatAsksToOutliveTheJobFailsIt) {
  const Strings options{"--env", "BOX"};
  const auto ended = run_job("steps: [{run: \"puppet detach linger\\npuppet wait\"}]", options);
  EXPECT_EQ(ended.conclusion(), "success") << ended.output;
  EXPECT_THAT(ended.lines_after("Terminate orphan process: "), HasSubstr("(puppet)"));
  const auto asked = run_job(R"(
    steps:
    - run: |
        set RUNNER_TRACKING_ID=mine
        puppet detach linger
        puppet wait)",
                             options);
  EXPECT_EQ(asked.conclusion(), "failure");
  EXPECT_THAT(asked.errors(), HasSubstr("The process puppet asks to outlive the job"));
  EXPECT_EQ(names_of_survivors(), Strings{});
}

TEST_F(WindowsFresh, AWorkspaceThatAnEarlierBootLeftUnsettledIsDiscarded) {
  write_job(R"(
    steps:
    - run: |
        if exist kept echo found %GITHUB_JOB%-file
        echo x> kept)");
  auto daemon = start({"start"});
  ASSERT_TRUE(daemon.wait_for("is serving"));
  ASSERT_EQ(submit().exit_code, 0);
  const auto warm = submit();
  EXPECT_THAT(warm.output, HasSubstr("Z found "));
  EXPECT_THAT(warm.output, Not(HasSubstr("went down")));

  const auto home = platform::list_directory(box_.path() / "runner/_work/_marks").value().at(0);
  const auto mark = platform::list_directory(home).value().at(0);
  ASSERT_TRUE(platform::rename(mark, home / "another-boot.1.ab.2"));
  const auto cold = submit();
  EXPECT_THAT(cold.output, Not(HasSubstr("Z found ")));
  EXPECT_THAT(cold.output, HasSubstr("Discarded the kept workspace: the machine went down"));
}

TEST_F(WindowsFresh, FilesThatAnotherProgramHoldsOpenDoNotStopTheSlot) {
  write_job(R"(
    steps:
    - run: |
        echo in %CD% at %USERPROFILE%
        if exist "%USERPROFILE%\held" exit /b 1)");
  auto daemon = start({"start", "--workspace-policy", "clean"});
  ASSERT_TRUE(daemon.wait_for("is serving"));
  const char* const held = R"(runner\_work\_job\home\held)";
  box_.write(held, "");
  Program holder(puppet(), {"linger", held}, box_.path(), environment_);
  pass_gate();

  const auto moved = submit();
  EXPECT_EQ(moved.exit_code, 0) << moved.output;
  EXPECT_THAT(moved.output, HasSubstr(R"(\_work\_job+2\work\project\project at C:)"));
  EXPECT_THAT(moved.output, HasSubstr("\\_work\\_job+2\\home\n"));

  send_signal("KILL", holder);
  holder.wait();
  const auto back = submit();
  EXPECT_EQ(back.exit_code, 0) << back.output;
  EXPECT_THAT(back.output, HasSubstr(R"(\_work\_job\work\project\project at C:)"));
  EXPECT_THAT(back.output, HasSubstr("\\_work\\_job\\home\n"));
  EXPECT_FALSE(platform::path_exists(box_.path() / "runner/_work/_job+2"));
}

TEST_F(WindowsFresh, AWorkspaceThatACheckoutCannotEmptyIsLeftForASpare) {
  write_job(R"(
    steps:
    - uses: actions/checkout@v4
    - run: |
        echo in %CD%
        if not exist ci.yml exit /b 1)");
  auto daemon = start({"start"});
  ASSERT_TRUE(daemon.wait_for("is serving"));
  ASSERT_EQ(submit().exit_code, 0);
  Program holder(puppet(), {"linger", R"(runner\_work\project\project\ci.yml)"}, box_.path(),
                 environment_);
  pass_gate();
  for (const char* spare : {"\\_spare\\project\n", "\\project+2\\project\n"}) {
    const auto moved = submit();
    EXPECT_EQ(moved.exit_code, 0) << moved.output;
    EXPECT_THAT(moved.output, HasSubstr(spare));
  }
}

}  // namespace
}  // namespace stoker::testing
