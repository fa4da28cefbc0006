#include "platform/system.hpp"
#include "tests/e2e/depot.hpp"

namespace stoker::testing {
namespace {

using ::testing::ContainsRegex;

// Real tools, made to fail.
class FailingTool : public WithDepot {
 protected:
  // The line, and after it those that bear on it.
  [[nodiscard]] std::string digest_of(std::string_view script) const {
    const auto result = run_job(concat("steps:\n- uses: actions/checkout@v4\n- run: ", script));
    const auto& digest = result.job()["digest"];
    Strings lines;
    for (const auto* key : {"failure_lines", "failure_context"}) {
      for (const auto& line : digest[key].items()) lines.push_back(line.to_string());
    }
    return join(lines, "|");
  }
};

TEST_F(FailingTool, PytestPythonPipAndConda) {
  REQUIRE_CONDA_FORGE();
  shell(R"(micromamba create -qy -p "$BOX/env" -c conda-forge python=3.10 pytest pip)");
  add_to_path(box_.path() / "env/bin");
  write("test_a.py", "def test_good(): pass\ndef test_bad(): assert 1 == 2");
  write("wrapper.py",
        "import subprocess, sys\nsubprocess.check_call([sys.executable] + sys.argv[1:])");
  EXPECT_THAT(digest_of("python wrapper.py -m pytest --color=yes"),
              ContainsRegex("^FAILED test_a.py::test_bad - assert 1 == 2\\|.*1 failed, 1 passed"));
  write("test_b.py", "import absent");
  EXPECT_THAT(
      digest_of("python -m pytest"),
      ContainsRegex("^E   ModuleNotFoundError: No module named 'absent'\\|ERROR test_b.py"));
  EXPECT_THAT(
      digest_of("python wrapper.py test_b.py"),
      ContainsRegex("^ModuleNotFoundError: No module named 'absent'\\|.*test_b.py\", line 1"));
  EXPECT_THAT(digest_of("python -m pip install --no-index absent"),
              ContainsRegex("^ERROR: No matching distribution found for absent"));
  EXPECT_THAT(digest_of("micromamba create -y -p ./e -c conda-forge absent"),
              ContainsRegex("^[^|]*absent.* does not exist"));
}

TEST_F(FailingTool, CompilerLinkerAndGoogleTest) {
  REQUIRE_TOOL("g++");
  write("a.cpp", "int main() {\n  return boil;\n}");
  EXPECT_THAT(digest_of("g++ -fdiagnostics-color=always a.cpp"),
              ContainsRegex("^a.cpp:2:10: error: .*boil.* was not declared"));
  write("a.cpp", "int boil();\nint main() { return boil(); }");
  EXPECT_THAT(digest_of("g++ a.cpp"), ContainsRegex("^[^|]*undefined reference to .boil"));
  write("a.cpp", "#include <gtest/gtest.h>\nTEST(Boiler, Boils) { EXPECT_EQ(1, 2); }");
  EXPECT_THAT(digest_of("g++ a.cpp -lgtest -lgtest_main && ./a.out"),
              ContainsRegex("^\\[  FAILED  \\] Boiler.Boils.*\\|a.cpp:2: Failure$"));
}

TEST_F(FailingTool, Cargo) {
  REQUIRE_TOOL("cargo");
  const auto own = platform::environment();
  environment_.set("RUSTUP_HOME", own.contains("RUSTUP_HOME") ? own.get("RUSTUP_HOME")
                                                              : own.get("HOME") + "/.rustup");
  write("Cargo.toml", "[package]\nname = 'boiler'\nversion = '0.1.0'");
  write("src/lib.rs", "pub fn boil() -> i32 { \"hot\" }");
  EXPECT_EQ(digest_of("cargo build --offline"),
            "error[E0308]: mismatched types| --> src/lib.rs:1:24");
  write("src/lib.rs", "#[test]\nfn boils() { assert_eq!(1, 2); }");
  EXPECT_THAT(digest_of("cargo test --offline"),
              ContainsRegex("^test boils ... FAILED\\|thread .*src/lib.rs:2"));
}

TEST_F(FailingTool, Npm) {
  REQUIRE_TOOL("npm");
  environment_.set_all({{"npm_config_offline", "true"}, {"npm_config_update_notifier", "false"}});
  write("package.json", R"({"name": "boiler", "scripts": {"test": "node -e 'null.boil'"}})");
  EXPECT_THAT(digest_of("npm run absent"),
              ContainsRegex("^npm (error|ERR!) Missing script: \"absent\""));
  EXPECT_THAT(digest_of("npm test"), ContainsRegex("^TypeError: Cannot read properties of null"));
}

using Failures = EndToEnd;

TEST_F(Failures, TheLogEndsInADigestThatAddsNoErrorAndLeaksNoSecret) {
  const auto result = run_job(R"(
    steps:
      - {run: 'echo "KeyError: forgiven"; exit 1', continue-on-error: true}
      - name: Boil
        run: |
          printf 'ValueError: hun\e[1mter2\n'; exit 3
      - {run: 'echo "OSError: later"; exit 1', if: always()})",
                              {"--secret", "A=hunter2"});
  EXPECT_THAT(
      join(result.log, "\n"),
      ::testing::EndsWith("Why this job failed\n  In the step \"Boil\":\n    ValueError: ***"));
  EXPECT_EQ(split(result.errors(), '|').size(), 3U);
  EXPECT_THAT(result.output,
              HasSubstr("One cause\n  In the step \"Boil\":\n    ValueError: ***\n  - job 1, t\n"));
}

TEST_F(Failures, AFailedSetUpHasOneToo) {
  const auto result = run_job("env: {A: \"${{ fromJSON(github.job) }}\"}\nsteps: [{run: 'true'}]");
  EXPECT_EQ(result.job()["digest"]["step"].to_string(), "Set up job");
  EXPECT_THAT(result.lines_after("    "), HasSubstr("The template is not valid"));
}

TEST_F(Failures, WhyExplainsACrashAndJobsShowsWhatEachStepCost) {
  NOT_ON_WINDOWS("signals");
  REQUIRE_TOOL("python3");
  write_job(R"~(
    steps:
      - {name: Eat, shell: 'python3 {0}', run: "import time\nfood = b'x' * (600 << 20)\nwhile time.process_time() < 0.3: pass"}
      - {name: Crash, run: "ulimit -c 0; bash -c 'kill -SEGV $$'; true"})~");
  auto daemon = start({"start"});
  ASSERT_TRUE(daemon.wait_for("is serving"));
  ASSERT_EQ(stoker({"submit", "-f", "ci.yml"}).exit_code, 1);
  EXPECT_EQ(stoker({"why", "1"}).output,
            "Job 1, t: failure\nIn the step \"Crash\":\n  Process completed with exit code 139.\n"
            "Exit code 139 means SIGSEGV: a program crashed on a bad memory access.\n");
  const auto steps = parse_json(stoker({"jobs", "1", "--json"}).output)["steps"].items();
  EXPECT_GE(steps.at(1)["cpu_ms"].to_number(), 300);
  EXPECT_GE(steps.at(1)["peak_memory"].to_number(), 600 << 20);
  EXPECT_LT(steps.at(2)["peak_memory"].to_number(), 600 << 20);
  EXPECT_THAT(stoker({"jobs", "1"}).output, ContainsRegex("2 +success .* 6[0-9.]+ MiB +Eat"));
  EXPECT_EQ(stoker({"why", "2"}).exit_code, 2);
}

TEST_F(Failures, WhyReadsALogFileWithTheOperatorsRules) {
  box_.write(
      "project/job.txt",
      "\xEF\xBB\xBF"
      "2026-01-02T03:04:05.1234567Z GPU lost \xFF\r\n##[error]Process completed with exit code 1.");
  box_.write("runner/rules.yml", "- {name: gpu, pattern: GPU lost, explanation: Reboot.}");
  box_.write("runner/stoker.yml", "failure_rules: rules.yml");
  EXPECT_EQ(stoker({"why", "--log", "job.txt"}).output, "  GPU lost \xEF\xBF\xBD\nReboot.\n");
  EXPECT_EQ(parse_json(stoker({"why", "--log", "job.txt", "--json"}).output)["rule"].to_string(),
            "gpu");
  EXPECT_EQ(run_job("steps: [{run: 'echo GPU lost; exit 1'}]").job()["digest"]["rule"].to_string(),
            "gpu");
  box_.write("project/logs.zip", "PK\3\4");
  EXPECT_THAT(stoker({"why", "--log", "logs.zip"}).output, HasSubstr("Unpack it"));
  EXPECT_EQ(stoker({"why", "--log", "absent.txt"}).exit_code, 2);
  EXPECT_EQ(stoker({"why"}).exit_code, 2);
}

}  // namespace
}  // namespace stoker::testing
