#include <array>

#include "agent/diagnosis/own_rules.hpp"

namespace stoker::diagnosis {

std::span<const OwnRule> package_rules() {
  using enum Weight;
  using enum Rule::Pick;
  // clang-format off
  static constexpr auto kRules = std::to_array<OwnRule>({
    {"npm:script", wrapper, first, "npm ", R"(^npm (?:error|ERR!) (?:code (?:ELIFECYCLE|\d+)|Lifecycle script|command |Failed at the|Test failed|Exit status|errno \d).*)"},
    {"npm:cause", verdict, first, "npm ", R"(^npm (?:error|ERR!) ((?:[Mm]issing script|40[134] |notarget No|ERESOLVE|enoent |JSON\.parse |The `npm ci`|`npm ci`|(?:network )?request to|need auth|Unable to authenticate|engine Unsupported|notsup Unsupported).*))"},
    {"npm:code", summary, first, "npm ", R"(^npm (?:error|ERR!) code \w+)"},
    {"npm:advice", noise, first, "npm ", R"(^npm (?:error|ERR!) (?:A complete log|This is probably not|path |syscall |errno |workspace |location ))"},
    {"gyp:missing", failure, first, "gyp ERR!", R"(gyp ERR! (?:stack Error: Could not find|stack Error: Can't find|stack Error: not found).*)"},
    {"pnpm:error", failure, first, "ERR_PNPM_", R"(ERR_PNPM_(?!RECURSIVE)\w+.*)"},
    {"yarn:error", failure, first, "YN00", R"(YN00(?:01|09|16|18|28|35|41|82): .*)"},

    {"pip:missing", verdict, first, "ERROR: No matching", R"(^ERROR: No matching distribution found for (.*))"},
    {"pip:conflict", verdict, first, "ERROR: C|ERROR: Package|ERROR: THESE", R"(^ERROR: (?:Cannot install|Could not (?:open requirements|install packages)|Package .* requires a different Python|THESE PACKAGES DO NOT MATCH).*)"},
    {"pip:versions", detail, first, "ERROR: Could not find|ERROR: Ignored", R"(^ERROR: (?:Could not find a version|Ignored the following))"},
    {"pip:resolver", noise, first, "pip's dependency resolver", R"(^ERROR: pip's dependency resolver does not)"},
    {"pip:build", wrapper, first, "error|did not run succ|Failed to build", R"(^(?:error: [a-z]+(?:-[a-z]+){2,}$|ERROR: (?:Failed (?:building wheel|to build)|Could not build wheels|Command errored out).*|× .* did not run successfully|× Encountered error while|(?:× )?Failed to build ))"},
    {"conda:missing", verdict, first, "does not exist", R"(─ (\S.*?) does not exist)"},
    {"conda:nothing", verdict, first, "nothing provides", R"(nothing provides .*)"},
    {"conda:solver", symptom, first, "libmamba", R"(^(?:error|critical) +libmamba .*)"},
    {"conda:unresolved", failure, first, "ResolvePackageNotFound", R"(^ResolvePackageNotFound:)"},
    // Poetry, uv, pub and Bundler all explain in the manner of PubGrub.
    {"solver:because", reason, first, "Because ", R"(^(?:╰─▶ )?Because .*(?:depends? on|requires|was not found|no versions? of).*)"},
    {"composer:problem", lead_in, last, "Problem 1", R"(^Problem 1$)"},
    {"composer:cause", verdict, first, "- ", R"(^- (.+))", 1},
    {"bundler:error", failure, first, "Could not find|Your Ruby|Your bundle|requires ruby|Bundler could|CocoaPods could", R"(^(?:Could not find (?:gem|compatible versions|\S+-\d)|Your Ruby version is|Your bundle (?:only supports|is locked)|\S+ requires [Rr]uby version|(?:Bundler|CocoaPods) could not find).*)"},

    {"apt:unmet", reason, first, "Depends: |dpkg: error|trying to overwrite", R"(^(?:\S+ : (?:Pre)?Depends: .*(?:but|not installable)|trying to overwrite ).*)"},
    {"apt:gave-up", wrapper, first, "E: ", R"(^E: (?:Sub-process|Unable to fetch some|Some index files).*)"},
    {"apt:error", failure, burst, "E: ", R"(^E: .*)"},
    {"dnf:missing", failure, first, "No match for argument", R"(^No match for argument: .*)"},
    {"git:refused", failure, first, "denied|rejected]|CONFLICT|Host key|Repository not found|remote: error", R"(^(?:remote: (?:Permission to|Write access|Repository not found|error: )|\S+: Permission denied \(publickey|! \[(?:remote )?rejected\] |CONFLICT \(|Host key verification failed).*)"},
    {"docker:daemon", failure, burst, "daemon|denied: |toomanyrequests|manifest |exec format", R"((?:Error response from daemon: |Cannot connect to the Docker daemon|^(?:denied|toomanyrequests): |^no matching manifest |exec format error).*)"},
    {"terraform:place", follow_up, first, " line ", R"(^on \S+\.tf line \d+)"},
    {"ansible:failed", verdict, last, "fatal: [|failed: [", R"(^(?:fatal|failed): \[.*(?:FAILED!|UNREACHABLE!|\(item=.*\)) => .*)"},
  });
  // clang-format on
  return kRules;
}

}  // namespace stoker::diagnosis
