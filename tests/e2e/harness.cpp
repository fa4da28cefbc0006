#include "tests/e2e/harness.hpp"

#include "agent/expression/json_text.hpp"
#include "common/time.hpp"
#include "platform/files.hpp"
#include "platform/programs.hpp"
#include "platform/system.hpp"

namespace stoker::testing {
namespace {

constexpr std::string_view kSanitizerReport = "sanitizer-report";

Path stoker_path() {
  return platform::own_executable()->parent_path().parent_path() / "stoker";
}

}  // namespace

Value parse_json(std::string_view text) {
  const auto value = expression::from_json_text(text);
  EXPECT_TRUE(value) << text;
  return value ? *value : Value();
}

std::string RunResult::lines_after(std::string_view prefix) const {
  Strings found;
  for (const auto& line : log) {
    if (line.starts_with(prefix)) found.push_back(line.substr(prefix.size()));
  }
  return join(found, "|");
}

std::string RunResult::steps() const {
  Strings found;
  for (const auto& step : job()["steps"].items()) {
    found.push_back(concat(step["name"].to_string(), "=", step["conclusion"].to_string()));
  }
  return join(found, "|");
}

EndToEnd::EndToEnd() {
  const auto reports = concat("log_path='", (box_.path() / kSanitizerReport).string(), "'");
  environment_ = {{"PATH", platform::environment().get("PATH")},
                  {"LANG", "C.UTF-8"},
                  {"BOX", box_.path().string()},
                  {"HOME", (box_.path() / "home").string()},
                  {"TMPDIR", (box_.path() / "tmp").string()},
                  {"STOKER_DIR", (box_.path() / "runner").string()},
                  {"POWERSHELL_TELEMETRY_OPTOUT", "1"},
                  {"POWERSHELL_UPDATECHECK", "Off"},
                  // A small quarantine, so that memory that was freed does not count as growth.
                  {"ASAN_OPTIONS", reports + ":quarantine_size_mb=4"},
                  {"UBSAN_OPTIONS", reports}};
  box_.write("home/.gitconfig",
             "[user]\nname = Test\nemail = test@example.com\n[init]\ndefaultBranch = main\n");
  EXPECT_TRUE(platform::make_directory(project_));
  shell(R"(mkdir "$TMPDIR"; mkfifo "$BOX/gate")");
}

// A worker's faults would otherwise go unseen, since nobody reads its exit code once it has a
// result.
void EndToEnd::TearDown() {
  kill_survivors();
  const auto files = platform::list_directory(box_.path());
  for (const auto& file : *files) {
    if (file.filename().string().starts_with(kSanitizerReport)) ADD_FAILURE() << box_.read(file);
  }
}

bool EndToEnd::in_ci() {
  return !platform::environment().get("CI").empty();
}

bool EndToEnd::find_tool(std::string_view name) const {
  return platform::find_program(name, environment_.get("PATH")).has_value();
}

void EndToEnd::write(const Path& name, std::string_view text) const {
  box_.write(project_ / name, unindent(text));
}

void EndToEnd::write_job(std::string_view keys) const {
  const auto indented = replace_all(trim_end(unindent(keys)), "\n", "\n    ");
  write("ci.yml", concat("on: push\njobs:\n  t:\n    runs-on: self-hosted\n    ", indented, "\n"));
}

Program EndToEnd::start(const Strings& arguments) const {
  return {stoker_path(), arguments, project_, environment_};
}

Finished EndToEnd::stoker(const Strings& arguments) const {
  auto program = start(arguments);
  const int exit_code = program.wait();
  return {exit_code, program.output()};
}

std::string EndToEnd::shell(std::string_view script) const {
  auto environment = environment_;
  environment.set("STOKER", stoker_path().string());
  const auto bash =
      platform::find_program("bash", platform::environment().get("PATH")).value_or("bash");
  Program program(bash, {"-euc", unindent(script)}, project_, environment);
  EXPECT_EQ(program.wait(), 0) << script << "\n" << program.output();
  return std::string(trim(program.output()));
}

void EndToEnd::send_signal(std::string_view name, std::int64_t pid) const {
  ASSERT_GT(pid, 1);
  shell(concat("kill -", name, " ", pid));
}

void EndToEnd::open_gate() const {
  shell(R"(echo > "$BOX/gate")");
}

Program EndToEnd::start_run(const Strings& options) const {
  Strings arguments{"run", "ci.yml", "--report", (box_.path() / "report.json").string()};
  arguments.insert(arguments.end(), options.begin(), options.end());
  return start(arguments);
}

RunResult EndToEnd::finish_run(Program& program) const {
  RunResult result;
  result.exit_code = program.wait();
  result.output = program.output();
  EXPECT_LT(result.exit_code, 2) << result.output;
  result.report = parse_json(box_.read("report.json"));
  for (const auto& job : result.report["jobs"].items()) {
    const auto log = job["log"].truthy() ? box_.read(job["log"].to_string()) : "";
    for (const auto line : split_lines(log)) {
      const bool stamped = parse_timestamp(line.substr(0, TimestampFormatter::kLength)).has_value();
      result.log.emplace_back(line.substr(stamped ? TimestampFormatter::kLength + 1 : 0));
    }
  }
  return result;
}

RunResult EndToEnd::run(const Strings& options) const {
  auto program = start_run(options);
  return finish_run(program);
}

RunResult EndToEnd::run_job(std::string_view keys, const Strings& options) const {
  write_job(keys);
  return run(options);
}

}  // namespace stoker::testing
