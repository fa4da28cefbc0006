#include <array>

#include "agent/diagnosis/own_rules.hpp"

namespace stoker::diagnosis {

std::span<const OwnRule> opening_rules() {
  using enum Weight;
  using enum Rule::Pick;
  // clang-format off
  static constexpr auto kRules = std::to_array<OwnRule>({
    {kTimeoutRule, stopped, first, "##[error]", R"(^##\[error\](.*(?:has timed out|has exceeded the maximum).*))"},
    {"runner:cancelled", stopped, first, "##[error]", R"(^##\[error\]The operation was canceled\.)"},
    {"runner:signal", crash, first, "##[error]", R"(^##\[error\]((?:Process completed|.* failed) with exit code (?:13[2-9]|14[13]|-10737\d+)\.?)$)"},
    {"runner:exit", exit_code, first, "##[error]", R"(^##\[error\]((?:Process completed with exit code|.* failed with exit code) -?\d+\.?)$)"},
    {kMissingArtifactRule, root_cause, first, "Artifact not found", R"(Artifact not found for name: (.+?)(?: Please ensure .*)?$)"},

    {"noise:blank", noise, first, "", R"(^[-=_*~^ ]*$)"},
    {"noise:command", noise, first, "+ |RUN |[command]|]> ", R"(^(?:\++ |\[command\]|(?:Step \d+/\d+ : |> \[.*\] )?RUN (?! )|\S+: \w+\[\d+\]> ))"},
    {"phpcs:error", verdict, first, " ERROR ", R"(^\d+ \| ERROR +\| .*)"},
    {"noise:source", noise, first, "", R"(^(?:> *)?\d+ +[|│])"},
    {"noise:frame", noise, first, "at |from ", R"(^(?:at (?:async |new )?[\w$.<>/\[\]`+-]+ ?\(.*\)(?: ~?\[.*\]| in .*| \{)?|from \S+:\d+:in .*)$)"},
    {"noise:passed", noise, first, "✓|✔|√|pass|ok ", R"(^(?:[✓✔√] |ok \d|--- PASS|PASS |Passed |\S+::.* PASSED\b))"},
    {"noise:none", noise, first, "0 error", R"(^0 [Ee]rror)"},
    {"noise:ignored", noise, first, "(ignored)|retrying|will retry", R"(\(ignored\)$|\b[Rr]etrying\b|\b[Ww]ill retry\b)"},

    {"strict:warnings", strictness, first, "warning", R"((?i)warnings? (?:being |are |were )?treated as errors?(?![^:]*:\d)\W*(?:$|because)|^build finished with problems|too many warnings|warnings found and -Werror|^Aborted with \d+ warnings? in strict|^Warning, treated as error:)"},
    {"prettier:check", failure, first, "Code style issues", R"(Code style issues found.*)"},
    {"warning:placed", warning, first, "warn", R"(^(?:(?:\S+:(?:\d+:){0,2}|\S+\(\d+,\d+\):) (?:WARNING|[Ww]arning)\b|\d+:\d+ +warning |\[WARN(?:ING)?\] \S+\.\w+:\[?\d|w: \S+:|WARNING +- ).*)"},
    {"noise:warning", noise, first, "warn|note:|notice|hint:|help:", R"(^(?:##)?(?:\[?(?:npm )?(?:WARN(?:ING)?|[Ww]arn(?:ing)?|notice)\b|(?:= )?(?:note|hint|help):|\S+:\d+:(?:\d+:)? (?:\w*Warning|note):|.*\blevel=warn)(?!.*: (?:fatal )?error: ))"},
  });
  // clang-format on
  return kRules;
}

}  // namespace stoker::diagnosis
