#include "platform/files.hpp"
#include "tests/e2e/harness.hpp"

namespace stoker::testing {
namespace {

using ::testing::EndsWith;

class WindowsSteps : public EndToEnd {
 protected:
  WindowsSteps() {
    default_shell_.clear();
    environment_.set("PATHEXT", ".COM;.EXE;.BAT;.CMD");  // Wine's is in lower case.
  }
};

TEST_F(WindowsSteps, EachShellHasTheOfficialCommandLineAndItsExitCode) {
  REQUIRE_TOOL("pwsh");
  const auto result = run_job(R"~(
    steps:
    - run: '"> $env:RUNNER_OS $([IO.Path]::GetExtension($PSCommandPath))"'
    - {shell: cmd, run: "echo ^> %~x0\nexit /b 4", continue-on-error: true}
    - {shell: bash, run: '[[ -o pipefail ]] && echo "> ${0##*.}"; false; echo "> not reached"', continue-on-error: true}
    - run: cmd /c exit 3)~");
  EXPECT_EQ(result.seen(), "Windows .ps1|.cmd|sh");
  EXPECT_EQ(result.errors(),
            "Process completed with exit code 4.|Process completed with exit code 1.|"
            "Process completed with exit code 1.");
  const auto shells = result.lines_after("shell: ");
  EXPECT_THAT(shells, HasSubstr(R"(\pwsh.EXE -command ". '{0}'"|)"));
  EXPECT_THAT(shells, HasSubstr(R"(\cmd.EXE /D /E:ON /V:OFF /S /C "CALL "{0}""|)"));
  EXPECT_THAT(shells, HasSubstr(R"(\bash.EXE --noprofile --norc -e -o pipefail {0}|)"));
}

TEST_F(WindowsSteps, VariablesPassFromShellToShellInAnyCase) {
  REQUIRE_TOOL("pwsh");
  REQUIRE_TOOL("node");
  const auto result = run_job(R"~(
    env: {word: first}
    steps:
    - run: '"WORD=größe €" >> $env:GITHUB_ENV; "C:\added" >> $env:GITHUB_PATH; "> $env:Word ü"'
    - {id: c, shell: cmd, run: "echo FromCmd=two>> \"%GITHUB_ENV%\"\necho out=three>> \"%GITHUB_OUTPUT%\""}
    - {shell: bash, run: 'echo "> $word $FromCmd ${{ steps.c.outputs.out }}"; echo FROM_BASH=four >> "$GITHUB_ENV"'}
    - shell: node {0}
      env: {FROMCMD: own}
      run: |
        const names = Object.keys(process.env).filter(name => /^(word|fromcmd|path)$/i.test(name));
        console.log('>', names.length, process.env.from_bash, process.env.FromCmd, process.env.Path.split(';')[0]);)~");
  EXPECT_EQ(result.seen(), R"(first ü|größe € two three|3 four own C:\added)");
}

TEST_F(WindowsSteps, CommandFilesMayBeUtf16AsWindowsPowerShellWritesThem) {
  REQUIRE_TOOL("pwsh");
  const auto result = run_job(R"(
    steps:
    - run: |
        'A=é' | Out-File $env:GITHUB_ENV -Append -Encoding unicode
        'B<<END', 'two', 'END' | Out-File $env:GITHUB_ENV -Append -Encoding unicode
    - {shell: bash, run: 'echo "> $A|$B|"'})");
  EXPECT_EQ(result.seen(), "é|two|");
}

TEST_F(WindowsSteps, ShellsWorkInAFolderWithQuotesPercentSignsAndAccents) {
  REQUIRE_TOOL("pwsh");
  const auto odd = box_.path() / "it's 100% (é) & Ω’s";
  ASSERT_TRUE(platform::make_directory(odd));
  environment_.set_all({{"TMP", odd.string()}, {"TEMP", odd.string()}});
  const auto result = run_job(R"(
    steps:
    - run: '"> pwsh"; "A=1" | Out-File -LiteralPath $env:GITHUB_ENV'
    - {shell: cmd, run: 'echo ^> cmd %A%'}
    - {shell: bash, run: 'echo "> bash $A"'}
    - {shell: 'cmd /D /C CALL {0}', run: 'echo ^> custom'})");
  EXPECT_EQ(result.seen(), "pwsh|cmd 1|bash 1|custom");
  EXPECT_EQ(result.conclusion(), "success");
}

TEST_F(WindowsSteps, ArgumentsReachAProgramAndABatchFileWhole) {
  box_.write("bin/relay.cmd", "@puppet words %1 %2\r\n");
  box_.write("bin/relay", "#!/bin/sh\n");
  add_to_path(box_.path() / "bin");
  const auto result = run_job(R"(
    steps:
    - {shell: 'puppet words "a b" "" c\"d "e f\\" é {0}', run: x}
    - {shell: 'relay "a & echo b" %OS% {0}', run: x})");
  EXPECT_THAT(result.seen(), HasSubstr(R"([a b] [] [c"d] [e f\] [é] [C:\)"));
  EXPECT_THAT(result.seen(), EndsWith("|[a & echo b] [%OS%]"));
}

TEST_F(WindowsSteps, BashIsGitsAndNeverTheLauncherOfWsl) {
  for (const auto* file : {"WindowsApps/bash.exe", "Git/cmd/git.exe", "Git/bin/bash.exe"})
    ASSERT_TRUE(platform::copy_file(puppet(), box_.path() / file));
  const auto folder = [&](const char* name) {
    return (box_.path() / name).make_preferred().string();
  };
  environment_.set("PATH",
                   concat(folder("WindowsApps"), ";\"", folder("Git/cmd"), "\";", library_path()));
  const auto result = run_job("steps: [{shell: 'bash words {0}', run: x}]");
  EXPECT_EQ(result.lines_after("shell: "), folder("Git/bin/bash.EXE words {0}"));
  EXPECT_THAT(result.seen(), EndsWith(".sh]"));
}

// Wine's own powershell.exe runs nothing, so a batch file takes its name.
TEST_F(WindowsSteps, WindowsPowerShellIsTheFallbackAndGetsNoModulesOfVersion7) {
  box_.write("bin/powershell.cmd", "@echo ^> %1 %PSModulePath%\r\n");
  environment_.set("PATH", (box_.path() / "bin").string());
  environment_.set("PSModulePath", R"(C:\PowerShell\7\Modules;C:\WindowsPowerShell\Modules)");
  EXPECT_EQ(run_job("steps: [{run: x}]").seen(), R"(-command C:\WindowsPowerShell\Modules)");
}

TEST_F(WindowsSteps, HooksMayBePowerShell) {
  REQUIRE_TOOL("pwsh");
  box_.write("started.ps1", R"("> before $env:GITHUB_JOB"; "FROM_HOOK=yes" >> $env:GITHUB_ENV)");
  box_.write("completed.ps1", R"("> after"; exit 1)");
  const auto result =
      run_job("steps: [{shell: cmd, run: 'echo ^> %FROM_HOOK%'}]",
              {"--hook-job-started", "../started.ps1", "--hook-job-completed", "../completed.ps1"});
  EXPECT_EQ(result.seen(), "before t|yes|after");
  EXPECT_THAT(result.steps(), HasSubstr("Complete runner=failure"));
}

TEST_F(WindowsSteps, SetupPythonGivesAPrefixOfTheJobsOwnWithRealPrograms) {
  REQUIRE_TOOL("python");
  const auto result = run_job(R"~(
    steps:
    - {uses: actions/setup-python@v5, with: {python-version: 3.x}}
    - shell: python3 {0}
      run: |
        import os, shutil, subprocess, sys
        print(">", sys.prefix == sys.base_prefix == os.environ["pythonLocation"], sys.prefix.startswith(os.environ["BOX"]))
        print(">", *(os.path.relpath(shutil.which(name), sys.prefix).lower() for name in ["pip", "python3"]))
        print(">", sys.prefix in subprocess.check_output(["pip", "--version"], text=True))
    - shell: cmd
      run: |
        pip --version
        echo ^> next line)~");
  EXPECT_EQ(result.seen(), "True True|scripts\\pip.exe python3.exe|True|next line")
      << result.output;
  EXPECT_THAT(result.lines_after("pip "), HasSubstr("(python 3.")) << result.output;
}

TEST_F(WindowsSteps, AWorkspaceWithALockedFileIsLeftForAFreshOneUntilItIsFree) {
  write_job(R"(
    env: {DATA: '${{ github.workspace }}\data'}
    steps:
    - uses: actions/checkout@v4
    - shell: cmd
      run: |
        echo in %CD% with %DATA%
        if not exist ci.yml exit /b 1)");
  auto daemon = start({"start"});
  ASSERT_TRUE(daemon.wait_for("is serving"));
  const auto submit = [&] { return stoker({"submit", "-f", "ci.yml"}); };
  ASSERT_EQ(submit().exit_code, 0);
  Program holder(puppet(), {"linger", R"(runner\_work\project\project\ci.yml)"}, box_.path(),
                 environment_);
  pass_gate();

  const auto moved = submit();
  EXPECT_EQ(moved.exit_code, 0);
  EXPECT_THAT(moved.output, HasSubstr("##[warning]The workspace cannot be emptied"));
  EXPECT_THAT(moved.output, HasSubstr("\\project+2\\project with C:"));
  EXPECT_THAT(moved.output, HasSubstr("\\project+2\\project\\data\n"));
  const auto spare = submit().output;
  EXPECT_THAT(spare, HasSubstr("\\project+2\\project with"));
  EXPECT_THAT(spare, Not(HasSubstr("##[warning]")));

  send_signal("KILL", holder);
  holder.wait();
  EXPECT_THAT(submit().output, HasSubstr("\\_work\\project\\project with"));
}

}  // namespace
}  // namespace stoker::testing
