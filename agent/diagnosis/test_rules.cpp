#include <array>

#include "agent/diagnosis/own_rules.hpp"

namespace stoker::diagnosis {

std::span<const OwnRule> test_rules() {
  using enum Weight;
  using enum Rule::Pick;
  // clang-format off
  static constexpr auto kRules = std::to_array<OwnRule>({
    {"sanitizer:report", root_cause, first, "SUMMARY: ", R"(^SUMMARY: (\w+Sanitizer: .*))"},
    {"system:space", root_cause, first, "No space left", R"([Nn]o space left on device)"},
    {"system:memory", root_cause, first, "heap out of memory|OutOfMemoryError|Killed signal|Allowed memory size", R"(JavaScript heap out of memory|java\.lang\.OutOfMemoryError: .*|Killed signal terminated program .*|Allowed memory size of \d+ bytes exhausted)"},
    {"crash:python", verdict, first, "Fatal Python error|Windows fatal exception", R"((?:Fatal Python error|Windows fatal exception): .*)"},
    {"crash:assertion", verdict, first, "Assertion|Check failed|what():|overflowed its|: Fatal error: ", R"(\S+:\d+: .*Assertion .* failed\.$|^Assertion failed: .*, (?:file|line) .*|Check failed: .*|^what\(\): .*|^thread '.*' .*has overflowed its stack|^\S+\.swift:\d+: Fatal error: .*)"},
    {"crash:uncaught", failure, last, "terminat", R"(^(?:terminate called|libc\+\+abi.*: terminating) .*)"},
    {kSignalRule, failure, first, "Segmentation fault|core dumped|Killed|Abort|Bus error|Illegal instruction|SIG", R"((?:^|\d +|[\]:/|\\-] |\.\.\. )(Segmentation fault|Killed|Aborted|Abort trap|Bus error|Illegal instruction)(?:: \d+)?(?: +\(core dumped\)|$|  )|\(signal: \d+, (SIG\w+))"},
    {"crash:dotnet", lead_in, last, "running when the crash|Crashed tests:", R"(running when the crash occurred:$|^Crashed tests:$)"},
    {"crash:named", verdict, first, "", R"(^[\w.$]+(?:\(.*\))?$)", 1},

    {"pytest:failed", verdict, first, "FAILED ", R"(^FAILED ([^\s\[(]+(?:\[.*?\](?= - |$))?)(?: - .*)?$)"},
    {"pytest:error", verdict, first, "ERROR ", R"(^ERROR ([^\s\[]+\.py[^\s\[]*(?:\[.*?\](?= - |$))?)(?: - .*)?$)"},
    {"pytest:import", root_cause, first, "E   ", R"(^E   ((?:ModuleNotFound|Import|Syntax|Indentation)Error: .*))"},
    {"pytest:progress", symptom, first, " FAILED", R"(^(\S+::.*) FAILED(?: +\[ *\d+%\])?$)"},
    {"pytest:assertion", reason, first, "E   ", R"(^E +(assert .*|[\w.]*(?:Error|Exception|Warning|Failed)\b.*|fixture .* not found))"},
    {"pytest:mismatch", detail, first, "import file mismatch", R"(^import file mismatch)"},
    {"pytest:interrupted", detail, last, "Interrupted: ", R"(^!+ Interrupted: .* !+$)"},
    {"pytest:total", detail, last, " in ", R"(^(?:=+ )?(?:\d+ \w+, )*\d+ (?:failed|errors?)\b.* in [\d.]+s)"},
    {"coverage:low", failure, first, "coverage", R"(^(?:FAIL Required test coverage|Coverage failure: |Jest: .*coverage threshold|ERROR: Coverage for ).*)"},
    {"unittest:unloaded", summary, first, "_FailedTest", R"(^ERROR: (\S+) \(unittest\.loader\._FailedTest)"},
    {"unittest:failed", verdict, first, "FAIL: |ERROR: ", R"(^(?:FAIL|ERROR): (\w+ \([\w.]+\)))"},

    {"gtest:failed", verdict, first, "[  FAILED  ]", R"(^\[  FAILED  \] ([\w/]+\.[\w/]+))"},
    {"gtest:place", detail, first, ": Failure", R"(:\d+: Failure$)"},
    {"catch:failed", verdict, first, ": FAILED:", R"(^\S+(?::\d+|\(\d+\)): FAILED:.*)"},
    {"ctest:failed", symptom, first, " - ", R"(^\d+ - (\S+) \((?:Failed|Not Run)\))"},
    {"crash:ctest", symptom, first, " - ", R"(^\d+ - (\S+) \((?:Timeout|SEGFAULT|ILLEGAL|Subprocess aborted|Child aborted)\))"},
    {"ctest:progress", summary, first, "***", R"(Test +#\d+: (\S+) \.*\*\*\*(?:Failed|Exception|Timeout))"},
    {"automake:failed", summary, first, "FAIL", R"(^FAIL: (\S+)(?: \(see .*)?$|^(//\S+) +(?:FAILED|TIMEOUT) in |^\d+/\d+ (.+?) +FAIL +[\d.]+s)"},

    {"cargo:test", verdict, first, "... FAILED|FAIL [", R"(^test (.+) \.\.\. FAILED$|^FAIL \[ *[\d.]+s\] (.+))"},
    // Its message is on the next line since Rust 1.73. Before, the place followed the message.
    {"panic:place", lead_in, last, "panicked at", R"(^thread '(?:main|<unnamed>)' (?:\(\d+\) )?panicked at \S+:$)"},
    {"panic:message", reason, first, "", R"(^\S.*)", 1},
    {"cargo:panic", reason, first, "panicked at", R"(^thread '.*?' (?:\(\d+\) )?(panicked at.*))"},
    {"cargo:panic-end", detail, first, ".rs:", R"(', \S+\.rs:\d+:\d+$)"},

    {"go:test", verdict, first, "--- FAIL: ", R"(^--- FAIL: (\S+))"},
    {"go:panic", root_cause, first, "panic: |fatal error: ", R"(^(?:panic: |fatal error: (?:all goroutines|concurrent map)).*)"},
    {"go:place", detail, first, "_test.go:", R"(^\S+_test\.go:\d+: )"},
    {"ginkgo:failed", verdict, first, "[Fail]", R"(^\[(?:FAIL|Fail)\] (.+))"},

    {"node:test", verdict, first, "not ok ", R"(^not ok \d+ (?:- )?(?!.*# TODO)(.*))"},
    {"jest:suite", lead_in, last, "● ", R"(^● (?:Test suite failed to run|Validation Error:))"},
    {"jest:cause", verdict, first, "", R"(^\S.*)", 1},
    {"jest:failed", verdict, first, "● ", R"(^● (?!Console$|Deprecation|Validation Warning)(.+))"},
    {"vitest:failed", verdict, first, "FAIL ", R"(^FAIL +(\S.* > .+))"},
    {"vitest:file", summary, first, "FAIL ", R"(^FAIL +(\S+\.\w+))"},
    {"playwright:failed", verdict, first, " › ", R"(^\d+\) (.+ › .+?)[ ─=]*$)"},
    {"karma:failed", verdict, first, " FAILED", R"(^(?:Chrome|Firefox|Headless|Phantom).*?\) (?!Executed)([^:]+) FAILED$)"},
    {"mocha:total", lead_in, last, " failing", R"(^\d+ failing$)"},
    {"mocha:title", detail, first, "1) ", R"(^1\) .+)", 1},
    {"mocha:error", verdict, first, "Error|Exception", R"(^(?:Uncaught )?\w*(?:Error|Exception)\b.*: .*)", 8},

    {"junit:surefire", verdict, first, "<<< ", R"(^(?!Tests run|\[)(.+?)(?: --)? +Time elapsed: .*<<< (?:FAILURE|ERROR)!)"},
    {"junit:listed", verdict, first, "Test|IT.", R"(^\[ERROR\] +((?:\w+>)?\w+(?:Tests?|IT)[.>][\w.>$-]+):\d+.* .+)"},
    {"junit:heading", lead_in, last, "Failed tests:|Tests in error:", R"(^(?:Failed tests|Tests in error):$)"},
    {"junit:named", verdict, first, "Failed tests:", R"(^Failed tests: +(\S+).*)"},
    {"junit:below", verdict, first, "", R"(^ +(\w+[.(]\S+).*)", 1},
    {"junit:gradle", verdict, first, " FAILED", R"(^(?!> )(\S.* > .+) FAILED$)"},
    {"scalatest:failed", verdict, first, "*** FAILED ***", R"(^- (.+) \*\*\* FAILED \*\*\*)"},
    {"dotnet:test", verdict, first, "Failed |[FAIL]", R"(^Failed (\S.*) \[[^\]]*\d ?m?s\]$|^(\S.*) \[FAIL\]$)"},
    {"xctest:failed", summary, first, "' failed", R"(^Test Case '(.+)' failed)"},
    {"swift:test", verdict, first, "recorded an issue", R"(Test .* recorded an issue.*)"},

    // RSpec, PHPUnit, Jasmine and ExUnit number their failures.
    {"listed:heading", lead_in, last, "Failures:|There w", R"(^(?:Failures:|There (?:was|were) \d+ (?:failure|error)s?:)$)"},
    {"listed:first", verdict, first, "1) ", R"(^1\) (.+))", 1},
    {"listed:assertion", symptom, first, "Failure/Error:|Failed asserting", R"(^(?:Failure/Error:|Failed asserting that ).*)"},
    {"listed:rspec", verdict, first, "rspec ", R"(^rspec (\S+) # .*)"},
    {"exunit:failed", verdict, first, ") test |) doctest ", R"(^\d+\) ((?:doc)?test .+ \([\w.]+\))$)"},
    {"minitest:failed", verdict, first, "#test", R"(^([\w:]+#test\S*?)(?: \[.*\])?:$)"},
  });
  // clang-format on
  return kRules;
}

}  // namespace stoker::diagnosis
