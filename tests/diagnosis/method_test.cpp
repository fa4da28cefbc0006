#include <gmock/gmock.h>

#include "agent/diagnosis/log_scanner.hpp"

namespace stoker::testing {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::StartsWith;

Diagnosis diagnose(std::string_view output, int exit_code = 1, std::string_view passed = "") {
  diagnosis::LogScanner scanner(*diagnosis::read_rules("", ""));
  scanner.know_success(passed);
  scanner.feed(concat(output, "\n##[error]Process completed with exit code ", exit_code, ".\n"));
  return scanner.finish().value_or(Diagnosis());
}

// In each output the cause follows a "@".
void expect_marked_causes(const Strings& outputs, std::string_view prefix = "") {
  for (const auto& output : outputs) {
    std::string log;
    std::string cause;
    for (const auto line : split_lines(output)) {
      const auto printed = concat(prefix, line.substr(line.starts_with('@') ? 1 : 0));
      if (line.starts_with('@')) cause = printed;
      log += printed + "\n";
    }
    EXPECT_THAT(diagnose(log).failure_lines, ElementsAre(cause)) << log;
  }
}

std::string filler(int lines) {
  std::string text;
  for (int line = 0; line < lines; ++line) text += "stirring\n";
  return text;
}

TEST(DiagnosisMethod, LooksThroughPrefixesAndQuotesTheWholeLine) {
  for (const auto* prefix :
       {"#12 3.456 ", "3.456 ", "web-1  | ", "@acme/ui:build: ", "packages/ui test: ", "[1] ",
        "7: ", "    [exec] ", "[2026-01-02T03:04:05.678Z] ", "npm error ", "#4 0.512 ui:test: "}) {
    expect_marked_causes(
        {"@FAILED t/a.py::test_boil - assert 0\nmake: *** [test] Error 1",
         "  File \"a.py\", line 1, in <module>\n    boil\n@socket.gaierror: no host\nDone",
         "+ echo 'error: traced'\n@E: Unable to locate package kettle"},
        prefix);
    EXPECT_THAT(diagnose(concat(prefix, "a.c:1:2: error: no lid")).failure_captures,
                ElementsAre("a.c:1:2: error: no lid"));
  }
}

TEST(DiagnosisMethod, TakesTheFirstErrorOfTheLastBurstAndAPlaceAboveAll) {
  expect_marked_causes(
      {concat("error: probe\n", filler(40), "@error: no lid\nfatal: cannot go on"),
       concat("@pot.zig:3:1: error: no lid\n", filler(40), "pot.zig:9:1: error: x\nError: gave up"),
       concat("@Error: no lid\n", filler(90), "ERROR: job exited with status 2"),
       "error: probe\n@KeyError: 'lid'"});
  diagnosis::LogScanner scanner(*diagnosis::read_rules("", ""));
  scanner.feed("error: probe\n##[error]Input required: lid\n");
  EXPECT_EQ(scanner.finish().value_or(Diagnosis()).rule, "runner:error");
}

TEST(DiagnosisMethod, PassesOverWhatOnlySaysThatSomethingFailedOrQuotesTheCause) {
  expect_marked_causes(
      {"Pot::BuildError: Failed to build the pot.\n@Could not find a lid",
       "Error: no tea\n    at pour (a.js:1:2) {\n@  [cause]: Error: no water",
       "  DryError\n\n@  The pot holds no water",
       "@KeyError: 1\nWhy this job failed\n  In the step \"a\":\n    KeyError: 1"});
}

TEST(DiagnosisMethod, KnowsTheShapesOfErrorsFromToolsThatItDoesNotKnow) {
  expect_marked_causes({"@[ERROR] the pot is empty\nBuild failed", "@✖ the pot is empty\n2 errors",
                        "@time=\"3\" level=fatal msg=\"no pot\"", "@pot.cfg:3:9: lid is too wide",
                        "@cp: cannot stat 'pot': No such file or directory",
                        "@The lock file is out of date.\nRun brew to renew it.",
                        "Error:\n\n@  the pot is empty", "@pour: Brew::Dry: no water, cannot pour",
                        "./brew\n@the pot is empty\nmake: *** [tea] Error 3"});
}

TEST(DiagnosisMethod, WordsOfFailureThatMeanNothingLeaveTheExitCode) {
  for (const auto& output :
       Strings{"  ✓ throws an Error: when dry", "warning: cannot find a lid", "all stirred",
               "make: [clean] Error 1 (ignored)", "  12 | fail(\"error: x\")",
               "checking for lid.h... not found", concat("cannot find a lid\n", filler(60))})
    EXPECT_EQ(diagnose(output).rule, "runner:exit") << output;
}

TEST(DiagnosisMethod, DiscountsWhatTheLastSuccessPrintedToo) {
  const auto* output = "a.c:1:1: error: probe 0x7f3a took 1.25s\nerror: status 503";
  const auto cause = [&](std::string_view passed) {
    return join(diagnose(output, 1, passed).failure_lines, "");
  };
  EXPECT_THAT(cause(""), StartsWith("a.c"));
  const auto* usual = "2026-01-02T03:04:05.1234567Z a.c:1:1: error: probe 0x55e1 took 0.9s\n";
  EXPECT_EQ(cause(usual), "error: status 503");
  EXPECT_EQ(cause(concat(usual, "error: status 404\n")), "error: status 503");
  // The script is no output.
  EXPECT_THAT(cause(concat("##[group]Run cat\n", usual, "shell: bash\n##[endgroup]\n")),
              StartsWith("a.c"));
  EXPECT_EQ(diagnose("error: probe", 1, "error: probe\n").rule, "runner:exit");
  EXPECT_EQ(diagnose("FAILED a.py::t", 1, "FAILED a.py::t\n").rule, "pytest:failed");
}

TEST(DiagnosisMethod, RemembersOnlySoMuchOfASuccess) {
  const std::string blanks(diagnosis::UsualLines::kMostLines, '\n');
  EXPECT_EQ(diagnose("error: probe", 1, blanks + "error: probe\n").rule, "other:error");
}

TEST(DiagnosisMethod, ACrashNamesTheTestThatWasRunning) {
  const auto* earlier = "[ RUN      ] Pot.Fills\n[       OK ] Pot.Fills (0 ms)\n";
  const auto found = diagnose(concat(earlier, "[ RUN      ] Pot.Boils"), 139);
  EXPECT_THAT(found.failure_lines, ElementsAre("[ RUN      ] Pot.Boils"));
  EXPECT_THAT(found.failure_captures, ElementsAre("Pot.Boils"));
  EXPECT_THAT(found.explanation, StartsWith("The test Pot.Boils was running. Exit code 139"));
  EXPECT_THAT(diagnose(earlier, 139).explanation, StartsWith("Exit code 139"));
  for (const auto& [output, test] : std::vector<std::pair<std::string, std::string>>{
           {"t/a.py::test_fill PASSED\nt/a.py::test_boil Fatal Python error: Aborted",
            "t/a.py::test_boil"},
           {"..Fatal Python error: Aborted\n  File \"t/a.py\", line 3 in test_boil", "test_boil"},
           {"[ RUN      ] Pot.Boils\n\t  1 - pots (SEGFAULT)", "Pot.Boils"},
           {"=== RUN   TestBoil\npanic: dry", "TestBoil"},
           {"test pot::boils ... \nmake: *** [test] Segmentation fault (core dumped)",
            "pot::boils"},
           {"[ RUN      ] Pot.Boils\nSUMMARY: AddressSanitizer: SEGV pot.cpp:3", "Pot.Boils"}})
    EXPECT_THAT(diagnose(output).explanation, StartsWith(concat("The test ", test, " was")));
}

TEST(DiagnosisTools, JavaAndBazel) {
  expect_marked_causes({
      R"([ERROR] COMPILATION ERROR :
@[ERROR] /w/Pot.java:[4,9] cannot find symbol
[ERROR] Failed to execute goal a:b:1:compile (c) on project pot: Compilation failure)",
      R"([ERROR] Tests run: 2, Failures: 1, Errors: 0, Time elapsed: 1 s <<< FAILURE! -- in a.PotTest
@[ERROR] a.PotTest.boils -- Time elapsed: 0.1 s <<< FAILURE!
java.lang.AssertionError: cold)",
      R"([INFO] BUILD FAILURE
@[ERROR] Failed to execute goal on project pot: Could not resolve dependencies -> [Help 1]
[ERROR] Re-run Maven using the -X switch to enable full debug logging.)",
      R"(* What went wrong:
Execution failed for task ':jar'.
> Could not resolve all files for configuration ':classpath'.
@   > Could not find a:lid:1.
* Try:
> Run with --scan to get full insights.
BUILD FAILED in 2s)",
      ("@PotTest > boils() FAILED\n    java.lang.AssertionError at PotTest.java:9\n> Task :test "
       "FAILED"),
      ("@e: file:///w/Pot.kt:3:5 Unresolved reference: lid\nFAILURE: Build failed with an "
       "exception."),
      ("Exception in thread \"main\" a.Dry: x\n\tat a.B.c(B.java:1)\n@Caused by: "
       "java.io.IOException: y"),
      R"(ERROR: /w/BUILD:1:10: Compiling pot.cc failed: (Exit 1): gcc failed: error executing command
@pot.cc:2:3: error: no lid
ERROR: Build did NOT complete successfully)",
      "@ERROR: /w/BUILD:1:10: no such package 'lid'\nERROR: Analysis of target '//:a' failed",
      ("//:fill   PASSED in 0.1s\n@//:boil   FAILED in 0.2s\nExecuted 2 out of 2 tests: 1 fails "
       "locally."),
  });
}

TEST(DiagnosisTools, JavaScript) {
  const auto* lint = "/w/pot.js\n  1:1  warning  Unexpected console  no-console\n";
  expect_marked_causes({
      concat(lint,
             "@  2:7  error  'lid' is not defined  no-undef\n✖ 2 problems (1 error, 1 warning)"),
      ("@  1:1  warning  Unexpected console  no-console\nESLint found too many warnings (maximum: "
       "0)."),
      ("TypeError: logged\n  2 failing\n  1) pot\n    boils:\n@  Error: cold\n  2) pot\n  "
       "RangeError: x"),
      "FAIL a.test.js\n  ● Test suite failed to run\n\n@    Cannot find module 'lid' from 'a.js'",
      "  ● Console\n@  ● boils\nTests:       1 failed, 1 total",
      "@ FAIL  a.test.ts > pot > boils\nAssertionError: cold",
      "@src/a.ts:3:1 - error TS2304: Cannot find name 'lid'.\nFound 1 error.",
      "@ ERR_PNPM_OUTDATED_LOCKFILE  Cannot install with \"frozen-lockfile\"",
      "@error Your lockfile needs to be updated\nerror Command failed with exit code 1.",
      "ERROR in ./a.js 1:0-9\n@Module not found: Error: Can't resolve 'lid'",
  });
  EXPECT_THAT(diagnose(concat(lint, "  2:7  error  No lid  no-undef")).failure_context,
              Contains("/w/pot.js"));
}

TEST(DiagnosisTools, Python) {
  expect_marked_causes({
      "isort......Passed\n@black......Failed\n- hook id: black\nreformatted a.py",
      "flake8.....Failed\n- hook id: flake8\n@a.py:1:1: F401 'os' imported but unused",
      "@F401 [*] `os` imported but unused\n --> a.py:1:8\nFound 1 error.",
      "@would reformat a.py\nOh no!\n1 file would be reformatted.",
      ("@lint: failed with pour is not allowed\n  lint: FAIL code 1 (1 seconds)\n  evaluation "
       "failed :("),
      concat("@a.rst:3: WARNING: undefined label: 'lid'\n", filler(99),
             "build finished with problems, 1 warning.\nmake: *** [html] Error 1"),
      ("Warning, treated as error:\n@/w/a.rst:3:Title underline too short.\nmake: *** [html] Error "
       "2"),
      "Extension error:\n@Could not import extension lid\nmake: *** [html] Error 2",
      ("  × No solution found when resolving dependencies:\n@  ╰─▶ Because pot depends on lid>9, "
       "no."),
      ("Solving environment: failed\n@LibMambaUnsatisfiableError: Encountered problems while "
       "solving:"),
  });
}

TEST(DiagnosisTools, CompiledLanguages) {
  expect_marked_causes({
      "CMake Error at Find.cmake:2 (message):\n@  Could NOT find Lid\n-- Configuring incomplete",
      "@/usr/bin/ld: cannot find -llid\ncollect2: error: ld returned 1 exit status",
      "@make: *** No rule to make target 'lid'.  Stop.",
      "@error: unused variable: `lid`\n --> a.rs:1:5\nerror: could not compile `pot`",
      R"(error: failed to run custom build command for `pot`
Caused by:
  process didn't exit successfully: `build` (exit status: 101)
  thread 'main' panicked at build.rs:1:2:
@  no lid was found)",
      "go: downloading a.b/c v1\n@go: updates to go.mod needed; to update it:\n\tgo mod tidy",
      "@/w/a.csproj : error NU1101: Unable to find package Lid.\nBuild FAILED.",
      "@  Failed Pot.Boils [3 ms]\n  Error Message:\nFailed!  - Failed: 1, Passed: 2",
      ("error: emit-module command failed with exit code 1\n@/w/a.swift:1:8: error: no such module "
       "'L'"),
  });
}

TEST(DiagnosisTools, RubyPhpAndInfrastructure) {
  expect_marked_causes({
      "Failures:\n\n@  1) Pot boils\n     Failure/Error: boil\n1 example, 1 failure",
      "Failure:\n@PotTest#test_boils [pot_test.rb:3]:\nExpected 1",
      "@a.rb:1:1: C: Style/Lid: Missing lid.\n1 file inspected, 1 offense detected",
      "@a.rb:1:in `require': cannot load such file -- lid (LoadError)\n\tfrom a.rb:1:in `<main>'",
      "There was 1 failure:\n\n@1) PotTest::testBoils\nFailed asserting that 1 is 2.\nFAILURES!",
      "FOUND 1 ERROR AFFECTING 1 LINE\n@ 3 | ERROR | Missing lid",
      ("  Line   Pot.php\n ------ ---\n@  12     Call to an undefined method.\n [ERROR] Found 1 "
       "error"),
      "Your requirements could not be resolved.\n  Problem 1\n@    - a/pot requires php ^9",
      ("╷\n@│ Error: Unsupported argument\n│   on a.tf line 2\n##[error]Terraform exited with code "
       "1."),
      "@ pot : Depends: lid but it is not installable\nE: Unable to correct problems",
      "@ ! [rejected]  main -> main (fetch first)\nerror: failed to push some refs to 'a'",
      R"(@#5 0.210 /bin/sh: 1: pour: not found
#5 ERROR: process "/bin/sh -c pour" did not complete successfully: exit code: 127
ERROR: failed to solve: process "/bin/sh -c pour" did not complete successfully: exit code: 127)",
  });
}

}  // namespace
}  // namespace stoker::testing
