#include "agent/diagnosis/rules.hpp"

#include <algorithm>
#include <array>

#include "common/text/regex.hpp"
#include "common/text/suggestion.hpp"
#include "common/yaml.hpp"

namespace stoker::diagnosis {
namespace {

using enum Weight;
using enum Rule::Pick;

struct OwnRule {
  const char* name;
  Weight weight;
  Rule::Pick pick;
  const char* literal;
  const char* pattern;
};

// pip indents what a build prints by six spaces.
// clang-format off
constexpr auto kOwnRules = std::to_array<OwnRule>({
  {kTimeoutRule, stopped, first, "##[error]", R"(^##\[error\](.*(?:has timed out|has exceeded the maximum).*))"},
  {"runner:cancelled", stopped, first, "##[error]", R"(^##\[error\]The operation was canceled\.)"},
  {"runner:signal", crash, first, "##[error]", R"(^##\[error\]((?:Process completed|.* failed) with exit code (?:13[2-9]|14[13]|-10737\d+)\.?)$)"},
  {"runner:exit", exit_code, first, "##[error]", R"(^##\[error\]((?:Process completed with exit code|.* failed with exit code) -?\d+\.?)$)"},
  {kMissingArtifactRule, root_cause, first, "Artifact not found", R"(Artifact not found for name: (.+?)(?: Please ensure .*)?$)"},

  {"pytest:failed", verdict, first, "FAILED ", R"(^FAILED ([^\s\[(]+(?:\[.*?\](?= - |$))?)(?: - .*)?$)"},
  {"pytest:error", verdict, first, "ERROR ", R"(^ERROR ([^\s\[]+\.py[^\s\[]*(?:\[.*?\](?= - |$))?)(?: - .*)?$)"},
  {"pytest:import", root_cause, first, "E   ", R"(^E   ((?:ModuleNotFound|Import|Syntax|Indentation)Error: .*))"},
  {"pytest:progress", symptom, first, " FAILED", R"(^(\S+::.*) FAILED(?: +\[ *\d+%\])?$)"},
  {"pytest:assertion", symptom, first, "E   ", R"(^E +(assert .*|\w+(?:Error|Exception)\b.*))"},
  {"pytest:mismatch", detail, first, "import file mismatch", R"(^import file mismatch)"},
  {"pytest:interrupted", detail, last, "Interrupted: ", R"(^!+ Interrupted: .* !+$)"},
  {"pytest:total", detail, last, " in ", R"(^(?:=+ )?(?:\d+ \w+, )*\d+ (?:failed|errors?)\b.* in [\d.]+s)"},
  {"unittest:failed", verdict, first, ": ", R"(^(?:FAIL|ERROR): (\w+ \([\w.]+\)))"},

  {"python:subprocess", wrapper, last, "CalledProcessError", R"(^subprocess\.CalledProcessError: .*)"},
  {"python:command", wrapper, last, "exit code", R"(^\w+Error: Command .* failed with exit code \d+)"},
  {"python:exception", symptom, last, "", R"(^(?: {6})?((?:\w+\.)*[A-Z]\w*(?:Error|Exception|Interrupt)(?:: .*)?)$)"},
  {"python:raised", symptom, after_lead_in, "", R"(^(?: {6})?([A-Za-z_][\w.]*(?:: .*)?)$)"},
  {"python:place", lead_in, last, "File \"", R"(^(?: {6})?  File ".*", line \d+)"},

  {"gtest:failed", verdict, first, "[  FAILED  ]", R"(^(?:\d+: )?\[  FAILED  \] ([\w/]+\.[\w/]+))"},
  {"gtest:place", detail, first, ": Failure", R"(:\d+: Failure$)"},
  {"sanitizer:report", root_cause, first, "SUMMARY: ", R"(^SUMMARY: (\w+Sanitizer: .*))"},
  {"ctest:failed", symptom, first, " - ", R"(^\s+\d+ - (\S+) \((?:Failed|Timeout|SEGFAULT|Subprocess aborted|Not Run)\))"},

  {"linker:status", wrapper, first, "error: l", R"(^\S+: error: (?:ld returned|linker command failed).*)"},
  {"linker:undefined", verdict, first, "undefined ", R"(undefined (?:reference to|symbol:) .*)"},
  {"compiler:error", verdict, first, "error", R"(^(?: {6})?(\S.*?:\d+(?::\d+)?: (?:fatal )?error: .*))"},
  {"compiler:msvc", verdict, first, "error ", R"(^.*?(?:\(\d+(?:,\d+)?\))? ?: (?:fatal )?error (?:C|LNK|CS|TS)\d+: .*)"},
  {"cmake:error", verdict, first, "CMake Error", R"(^CMake Error.*)"},
  {"make:error", wrapper, first, "*** ", R"(^g?make(?:\[\d+\])?: \*\*\* .*)"},
  {"ninja:stopped", wrapper, first, "ninja: ", R"(^ninja: build stopped: .*)"},

  {"cargo:compile", verdict, first, "error[E", R"(^error\[E\d+\]: .*)"},
  {"cargo:test", verdict, first, "... FAILED", R"(^test (\S+) \.\.\. FAILED$)"},
  {"cargo:panic", detail, first, "panicked at", R"(^thread '.*' (?:\(\d+\) )?panicked at)"},
  {"cargo:panic-end", detail, first, ".rs:", R"(', \S+\.rs:\d+:\d+$)"},  // Where Rust before 1.73 has the place.
  {"cargo:place", follow_up, first, "--> ", R"(^ +--> \S+:\d+:\d+$)"},
  {"cargo:gave-up", wrapper, first, "error: ", R"(^error: (?:could not compile|test failed|aborting due to).*)"},

  {"go:test", verdict, first, "--- FAIL: ", R"(^\s*--- FAIL: (\S+))"},
  {"go:compile", verdict, first, ".go:", R"(^\S+\.go:\d+:\d+: .*)"},
  {"go:panic", root_cause, first, "panic: ", R"(^panic: .*)"},
  {"go:place", detail, first, "_test.go:", R"(^\s+\S+_test\.go:\d+: )"},

  {"npm:script", wrapper, first, "npm ", R"(^npm (?:error|ERR!) (?:code (?:ELIFECYCLE|\d+)|Lifecycle script|command failed).*)"},
  {"npm:cause", verdict, first, "npm ", R"(^npm (?:error|ERR!) ((?:Missing script|404 |notarget No|ERESOLVE|enoent |JSON\.parse |The `npm ci`|`npm ci`|request to).*))"},
  {"npm:code", symptom, first, "npm ", R"(^npm (?:error|ERR!) code \w+)"},
  {"node:test", verdict, first, "not ok ", R"(^\s*not ok \d+ - (?!.*# TODO)(.*))"},
  {"node:jest", verdict, first, "● ", R"(^  ● (.+ › .+))"},
  {"node:error", symptom, last, "Error", R"(^\w*Error(?: \[\w+\])?: .*)"},

  {"pip:missing", verdict, first, "ERROR: No matching", R"(^ERROR: No matching distribution found for (.*))"},
  {"pip:conflict", verdict, first, "ERROR: C", R"(^ERROR: (?:Cannot install|Could not (?:open requirements|install packages)).*)"},
  {"pip:versions", detail, first, "ERROR: Could not find", R"(^ERROR: Could not find a version)"},
  {"pip:build", wrapper, first, "rror", R"(^\s*(?:error: [a-z]+(?:-[a-z]+){2,}$|ERROR: Failed (?:building wheel|to build).*))"},
  {"conda:missing", verdict, first, "does not exist", R"(─ (\S.*?) does not exist)"},
  {"conda:nothing", verdict, first, "nothing provides", R"(nothing provides .*)"},
  {"conda:solver", symptom, first, "libmamba", R"(^(?:error|critical) +libmamba .*)"},

  {"shell:missing", symptom, last, "not found", R"(^.*: (\S+: (?:command )?not found)$)"},
  {"shell:refused", symptom, last, ": line ", R"(: line \d+: (.*: (?:Permission denied|No such file or directory|unbound variable)|syntax error.*)$)"},
  {"system:space", root_cause, first, "No space left", R"(No space left on device)"},
  {"runner:error", symptom, first, "##[error]", R"(^##\[error\](.+))"},
  {"other:error", symptom, last, ": ", R"(^(?:[\w./+-]+: )?(?:error|ERROR|fatal|FATAL|fatal error|E): .*)"},
});
// clang-format on

Result<Rule> read_rule(const yaml::Node& node) {
  Rule rule;
  for (const auto& [key, value] : node.entries) {
    if (!value.is_scalar())
      return input_error(concat('"', key.text, "\" takes one value"),
                         "Write no list or mapping here.")
          .at(value.position);
    if (key.text == "name") {
      rule.name = value.text;
    } else if (key.text == "explanation") {
      rule.explanation = value.text;
    } else if (key.text == "pattern") {
      rule.pattern = value.text;
      if (const auto compiled = Regex::compile(rule.pattern); !compiled)
        return compiled.error().during("the pattern cannot be used").at(value.position);
    } else {
      const Strings keys{"name", "pattern", "explanation"};
      return input_error(concat("unknown key \"", key.text, '"'), suggest(key.text, keys))
          .at(key.position);
    }
  }
  if (!rule.name.empty() && !rule.pattern.empty()) return rule;
  return input_error("a rule needs a name and a pattern", "Write both.").at(node.position);
}

Result<std::vector<Rule>> read_operators_rules(std::string_view text) {
  STOKER_LET(root, yaml::parse(text));
  if (root.kind != yaml::Kind::sequence && root.kind != yaml::Kind::null)
    return input_error("the rules must be a list", "Start each with \"- name:\".")
        .at(root.position);
  std::vector<Rule> rules;
  for (const auto& item : root.items) {
    STOKER_LET(rule, read_rule(item));
    rules.push_back(std::move(rule));
  }
  return rules;
}

}  // namespace

bool is_vague(std::string_view rule) {
  const auto found = std::ranges::find(kOwnRules, rule, &OwnRule::name);
  return rule == kSilentRule ||
         (found != kOwnRules.end() && (found->weight <= wrapper || found->weight == crash));
}

Result<std::vector<Rule>> read_rules(std::string_view text, std::string_view file) {
  auto rules = read_operators_rules(text);
  if (!rules) return rules.error().in_file(file, text);
  for (const auto& own : kOwnRules)
    rules->push_back({own.name, own.weight, own.pick, own.literal, own.pattern});
  return rules;
}

}  // namespace stoker::diagnosis
