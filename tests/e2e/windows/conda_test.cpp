#include "platform/files.hpp"
#include "platform/programs.hpp"
#include "tests/e2e/harness.hpp"

namespace stoker::testing {
namespace {

// The machine has conda-forge's conda, and loopback has the probes' channels. No step is in bash,
// since under Wine that cannot start a program.
class WindowsConda : public EndToEnd {
 protected:
  void SetUp() override {
    REQUIRE_TOOL("pwsh");
    REQUIRE_TOOL("python");
    const auto python = *platform::find_program("python", environment_.get("PATH"));
    conda_ = python.parent_path().parent_path() / "conda";
    if (!platform::is_file(conda_ / "Scripts/conda.exe")) {
      ASSERT_FALSE(in_ci()) << "The conda of ./dev is missing";
      GTEST_SKIP() << "The conda of ./dev is missing";
    }
    const auto folder = box_.path() / "server";
    Program making(python,
                   {"-B", test_source("probes/conda_channels.py").string(), folder.string()},
                   box_.path(), environment_);
    ASSERT_EQ(making.wait(), 0) << making.output();
    server_.emplace(python, Strings{"-B", test_source("e2e/depot.py").string()}, folder,
                    environment_);
    ASSERT_TRUE(server_->wait_for("\n")) << server_->output();
    const auto url = concat("http://127.0.0.1:", split(trim(server_->output()), ' ').back());
    default_shell_.clear();
    environment_.set_all({{"PATHEXT", ".COM;.EXE;.BAT;.CMD"},  // Wine's is in lower case.
                          {"CONDA", conda_.string()},
                          {"CONDA_CHANNEL_ALIAS", url}});
  }

  void TearDown() override {
    server_.reset();
    for (const auto* name : {"envs/ci", "envs/lab", ".snapshots"}) {
      if (!conda_.empty()) static_cast<void>(platform::remove_tree(conda_ / name));
    }
    EndToEnd::TearDown();
  }

  Path conda_;
  std::optional<Program> server_;
};

TEST_F(WindowsConda, TheMachinesOwnServesTheActionAndAScriptThatCallsItItself) {
  write("lab.yml", "{channels: [two], dependencies: [origin, kit]}");
  const auto* set_up = R"~(
    steps:
    - uses: actions/checkout@v4
    - uses: conda-incubator/setup-miniconda@v3
      with:
        environment-file: lab.yml
        activate-environment: lab
        channels: one
        conda-remove-defaults: true
        add-pip-as-python-dependency: false
        auto-activate: false
    - {shell: cmd, run: 'echo ^> plain [%CONDA_DEFAULT_ENV%]'}
    - {shell: 'cmd /C CALL {0}', run: "echo ^> %KIT%\ncall origin > origin.txt"})~";
  const auto first = run_job(concat(set_up, R"~(
    - run: |
        "> $env:KIT, from $(Get-Content origin.txt), $($env:CONDA_PREFIX -eq "$env:CONDA\envs\lab")"
        Remove-Item "$env:CONDA_PREFIX\etc" -Recurse
        conda create -q --name ci -y python=3.10
        conda activate ci
        "> $env:CONDA_DEFAULT_ENV has $(python)")~"));
  EXPECT_EQ(first.seen(), "plain []|kit of lab|kit of lab, from two, True|ci has 3.10")
      << first.output;
  const auto second = run_job(set_up);
  EXPECT_EQ(second.seen(), "plain []|kit of lab") << second.output;
  EXPECT_THAT(second.output, HasSubstr("Reused the environment lab"));
}

}  // namespace
}  // namespace stoker::testing
