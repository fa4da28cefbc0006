#include <array>

#include "agent/diagnosis/own_rules.hpp"

namespace stoker::diagnosis {

std::span<const OwnRule> build_rules() {
  using enum Weight;
  using enum Rule::Pick;
  // clang-format off
  static constexpr auto kRules = std::to_array<OwnRule>({
    {"python:subprocess", wrapper, last, "CalledProcessError|ChildFailedError", R"(^[\w.]*(?:CalledProcessError|ChildFailedError):.*)"},
    {"python:command", wrapper, last, "exit code", R"(^\w+Error: Command .* failed with exit code \d+)"},
    {"python:place", lead_in, last, "File \"", R"(^File ".*", line \d+)"},

    {"linker:status", wrapper, first, "error: l", R"(^(?:\S+: )?error: (?:ld returned|linker command failed|linking with ).*)"},
    {"linker:undefined", verdict, first, "undefined |multiple definition|duplicate symbol", R"((?:undefined (?:reference to|symbol:)|multiple definition of|duplicate symbol:?) .*|^Undefined symbols? for .*)"},
    {"linker:missing", verdict, first, "ld:|lld|ld.exe", R"(\bl?ld(?:\.\w+)?: (?:error: )?((?:cannot find|unable to find library|(?:library|framework) .*not found).*))"},
    {"configure:error", verdict, first, "configure: error", R"(^configure: error: (?!in [`']).*)"},
    {"cmake:heading", lead_in, last, "CMake Error", R"(^CMake Error (?:at|in) .*:$)"},
    {"cmake:message", verdict, first, "", R"(^ +(\S.*))", 3},
    {"cmake:error", verdict, first, "CMake Error", R"(^CMake Error.*)"},
    {"make:stopped", failure, first, "*** ", R"(\*\*\* (?!\[)(.+)\.  ?Stop\.$|\*\*\* (No rule to make target .*))"},
    {"exit:make", wrapper, first, "*** ", R"(^(?:g|mingw32-)?make(?:\[\d+\])?: \*\*\* .*)"},
    {"ninja:stopped", wrapper, first, "ninja: |FAILED: ", R"(^(?:ninja: build stopped: |FAILED: ).*)"},
    {"msbuild:command", wrapper, first, "error MSB", R"(error MSB(?:3073|6006|8066): .*)"},

    {"cargo:compile", verdict, first, "error[", R"(^error\[\w+\]: .*)"},
    {"cargo:place", follow_up, first, "--> |┌─ ", R"(^(?:-->|┌─) \S+:\d+:\d+$)"},
    {"cargo:gave-up", wrapper, first, "error: ", R"(^error: (?:could not compile|test failed|test run failed|aborting due to|build failed|failed to compile|failed to run custom build command).*)"},
    {"rustfmt:diff", failure, first, "Diff in ", R"(^Diff in \S+?(?: at line |:)\d+:)"},
    {"go:compile", verdict, first, ".go:", R"(^(?:vet: )?\S+\.go:\d+:\d+: .*)"},
    {"go:heading", lead_in, last, "go: |go.mod:", R"(^(?:go: (?!.*to (?:update|add) it).*|\S+: parsing go\.mod):$)"},
    {"go:explained", reason, first, "", R"(^\s+(\S.*))", 1},
    {"go:module", failure, burst, "go: ", R"(^go: (?!downloading|finding|found|extracting|added|upgraded|warning|creating|.*; switching to).*)"},
    {"go:sum", failure, first, "verifying ", R"(^verifying \S+: .*)"},

    {"maven:placed", verdict, first, ":[", R"(^\[ERROR\] (\S.*\.\w+:\[\d+(?:,\d+)?\] .*))"},
    {"maven:gave-up", complaint, first, "Failed to execute goal", R"(Failed to execute goal .*(?:Compilation failure:?|There (?:are|were) test failures\.?|Command execution failed.*|Checkstyle violations?\..*|Failed to run task.*|rules have failed.*)(?: -> \[Help 1\])?$)"},
    {"maven:goal", reason, first, "[ERROR]|[FATAL]", R"(^\[(?:ERROR|FATAL)\] +((?:Failed to execute goal|Non-resolvable|Non-parseable|Plugin .* could not be resolved|No plugin found|Unknown lifecycle|The goal you specified).*))"},
    {"maven:advice", noise, first, "[ERROR]", R"(^\[ERROR\] +(?:-> \[Help|\[Help|To see the full|Re-run Maven|For more information|After correcting|mvn <|Please refer to|COMPILATION ERROR|Failures:|Errors:|Some problems were|The build could not read|The project .* has \d+ error))"},
    {"kotlin:error", verdict, first, "e: ", R"(^e: (\S+\.kts?:.*))"},
    {"gradle:heading", lead_in, last, "What went wrong", R"(^\* What went wrong:)"},
    {"gradle:gave-up", wrapper, first, "> ", R"(^> (?:Task \S+ FAILED|Compilation (?:failed|error)|There were failing tests|Run with |Get more help|A failure occurred while executing).*)"},
    {"gradle:task", summary, first, "Execution failed|A problem ", R"(^(?:Execution failed for task|A problem (?:occurred|was found)) .*)", 1},
    {"gradle:cause", reason, last, "> ", R"(^> (.+))", 10},
    {"gradle:message", failure, first, "", R"(^\S.*)", 1},
    {"bazel:target", complaint, first, "ERROR: ", R"(^ERROR: .* failed:? \((?:Exit \d+|Aborted|Killed)\).*)"},
    {"bazel:gave-up", wrapper, first, "ERROR: ", R"(^ERROR: (?:Build did NOT|Analysis of target .* failed(?!; build aborted: (?!Analysis failed).)|Build failed\.|.*An error occurred during the fetch of repository).*)"},
    {"bazel:placed", verdict, first, "ERROR: ", R"(^ERROR: (\S+:\d+:\d+: .*[^:])$)"},
    {"bazel:starlark", verdict, first, "Error in ", R"(^Error in [a-z_]+: .*)"},

    {"eslint:error", verdict, first, " error|Error: ", R"(^\d+:\d+ +(?:error|Error:|✖) +\S.*)"},
    {"eslint:file", lead_in, last, ".js|.ts|.vue|.y|.css|.mjs|.cjs", R"(^[\w./\\:@-]+\.(?:[cm]?[jt]sx?|vue|ya?ml|css)$)"},
    {"eslint:crash", lead_in, last, "ESLint: ", R"(^ESLint: \d[\d.]+$)"},
    {"eslint:cause", failure, first, "", R"(^\S.*)", 1},
    {"webpack:heading", lead_in, last, "ERROR in ", R"(^ERROR in \S+(?: [\d:-]+| \(.*\))?$)"},
    {"webpack:loader", lead_in, last, "Module build failed", R"(^Module build failed \(from .*\):$)"},
    {"webpack:cause", verdict, first, "", R"(^\S.*)", 1},
    {"webpack:missing", verdict, first, "Module not found|Type error: |failed to resolve import", R"(^(?:Module not found|Type error): .*|[Ff]ailed to resolve import .*)"},
    {"format:differs", failure, first, "would reformat|incorrectly sorted|not properly formatted|not formatted", R"(^[Ww]ould reformat:? .*|.*(?:Imports are incorrectly sorted|not (?:properly )?formatted).*)"},
    {"ruff:rule", verdict, first, "", R"(^[A-Z]{1,4}\d{3,4} (?:\[\*\] \S|[A-Z`]\S* [^:]*`).*)"},
    {"shellcheck:place", lead_in, last, " line ", R"(^In \S+ line \d+:$)"},
    {"shellcheck:finding", verdict, first, " SC", R"(\^ (SC\d{4}\b.*)|\^-- (SC\d{4}\b.*))"},
    {"pre-commit:hook", summary, first, "..Failed", R"(^(.+?)\.{2,}Failed$)"},
    {"pre-commit:id", detail, first, "- hook id|- files were", R"(^- (?:hook id: .*|files were modified by this hook))"},
    {"tox:refused", failure, first, ": failed with |could not find python|InterpreterNotFound", R"(^[\w.-]+: (failed with (?!exit|error code).*|.*could not find python interpreter.*)|InterpreterNotFound: .*)"},
    {"tox:gave-up", wrapper, first, "FAIL|: exit |evaluation failed|commands failed|InvocationError", R"(^\S+: (?:FAIL\b|exit -?\d+ \().*|^evaluation failed|: commands failed$|InvocationError.*)"},
    {"sphinx:heading", lead_in, last, " error", R"(^(?:Extension|Configuration|Theme|Sphinx version|Application|Recursion) error(?: \(.*\))?[:!]$)"},
    {"sphinx:warning", warning, first, ".rst:|.md:|docstring of", R"(^\S+(?:\.rst|\.md|:docstring of \S+):\d*:(?!\d| |$).*)"},
    {"sphinx:cause", failure, first, "", R"(^(?!There is a programmable|Versions)\w.*)", 1},
    {"latex:error", verdict, first, "! La|! Undef|! Pack|! Missing", R"(^! (?:LaTeX Error|Undefined control|Package \S+ Error|Missing ).*)"},
    {"phpstan:file", lead_in, last, "Line ", R"(^Line +\S+\.php\b)"},
    {"phpstan:error", verdict, first, "", R"(^:?\d+ {2,}(\S.*))", 1},
    {"php:fatal", verdict, first, " error: ", R"(^(?:PHP )?((?:Fatal|Parse) error: .* in \S+(?: on line |:)\d+)$)"},
    {"elixir:raised", failure, burst, "** (", R"(^\*\* \([\w.]+\) .*)"},
  });
  // clang-format on
  return kRules;
}

}  // namespace stoker::diagnosis
