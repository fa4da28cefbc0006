#include "tests/e2e/harness.hpp"

#include <algorithm>
#include <array>

#include "agent/expression/json_text.hpp"
#include "common/time.hpp"
#include "platform/files.hpp"
#include "platform/process_list.hpp"
#include "platform/programs.hpp"
#include "platform/system.hpp"
#include "tests/e2e/gate.hpp"

namespace stoker::testing {
namespace {

constexpr std::string_view kSanitizerReport = "sanitizer-report";
// How the names begin of those entries of the box that no fresh machine shares.
constexpr std::array kUnshared{"runner", "elsewhere", "other",   "outside",    "tools",
                               "home",   "tmp",       "project", "report.json"};

Path stoker_path() {
  const auto tests = *platform::own_executable();
  return (tests.parent_path().parent_path() / "stoker").concat(tests.extension().native());
}

}  // namespace

std::string file_url(const Path& path) {
  const auto text = path.generic_string();
  return concat("file://", text.starts_with('/') ? "" : "/", text);
}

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
  const auto reports = concat("log_path='", (box_.path() / "out" / kSanitizerReport).string(), "'");
  if (on_windows()) environment_ = platform::environment();  // Its programs need much of that.
  environment_.erase("CI");
  environment_.set_all(
      {{"PATH", platform::environment().get("PATH")},
       {"LANG", "C.UTF-8"},
       {"BOX", box_.path().string()},
       {"HOME", (box_.path() / "home").string()},
       {"TMPDIR", (box_.path() / "tmp").string()},
       {"STOKER_DIR", (box_.path() / "runner").string()},
       // No test may reach beyond this machine.
       {"STOKER_NODE_URL", "none"},
       {"STOKER_MICROMAMBA_URL", "none"},
       {"STOKER_PYTHON_MANIFEST_URL", "none"},
       {"CONDA_CHANNEL_ALIAS", file_url(box_.path() / "channels")},
       {"MAMBA_CHANNEL_ALIAS", file_url(box_.path() / "channels")},
       {"GIT_ALLOW_PROTOCOL", "file:http"},
       {"POWERSHELL_TELEMETRY_OPTOUT", "1"},
       {"POWERSHELL_UPDATECHECK", "Off"},
       // A small quarantine, so that memory that was freed does not count as growth.
       {"ASAN_OPTIONS", reports + ":quarantine_size_mb=4"},
       {"TSAN_OPTIONS", reports},
       {"UBSAN_OPTIONS", reports}});
  if (on_windows()) environment_.set("TMP", environment_.get("TMPDIR"));
  add_to_path(puppet().parent_path());
  box_.write("home/.gitconfig",
             "[user]\nname = Test\nemail = test@example.com\n[init]\ndefaultBranch = main\n");
  EXPECT_TRUE(platform::make_directory(project_));
  EXPECT_TRUE(platform::make_directory(box_.path() / "tmp"));
  EXPECT_TRUE(platform::make_directory(box_.path() / "out"));
  // Open to all, since some tests run stoker as another account.
  if (!on_windows()) shell(R"(mkfifo "$BOX/gate"; chmod 777 "$BOX/out")");
  environment_.set("STOKER_ISOLATION", is_fresh_pass() ? "fresh" : "host");
  if (is_fresh_pass()) environment_.set("STOKER_PASS_ENV", "*");
}

// A worker's faults would otherwise go unseen, since nobody reads its exit code once it has a
// result.
void EndToEnd::TearDown() {
  kill_survivors();
  const auto files = platform::list_directory(box_.path() / "out");
  for (const auto& file : *files) {
    if (file.filename().string().starts_with(kSanitizerReport)) ADD_FAILURE() << box_.read(file);
  }
}

bool EndToEnd::in_ci() {
  return !platform::environment().get("CI").empty();
}

bool EndToEnd::is_fresh_pass() {
  return platform::environment().get("TEST_ISOLATION") == "fresh";
}

bool EndToEnd::on_windows() {
  return platform::system().is_windows();
}

Path EndToEnd::puppet() {
  return stoker_path().parent_path() / "tests" / "tools" /
         Path("puppet").concat(stoker_path().extension().native());
}

std::string EndToEnd::library_path() {
  return stoker_path().parent_path().string();
}

void EndToEnd::add_to_path(const Path& folder) {
  environment_.set(
      "PATH", concat(folder.string(), platform::system().path_separator, environment_.get("PATH")));
}

bool EndToEnd::find_tool(std::string_view name) const {
  return platform::find_program(name, environment_.get("PATH")).has_value();
}

void EndToEnd::write(const Path& name, std::string_view text) const {
  box_.write(project_ / name, unindent(text));
}

void EndToEnd::write_job(std::string_view keys) const {
  const auto indented = replace_all(trim_end(unindent(keys)), "\n", "\n    ");
  write("ci.yml", concat("on: push\njobs:\n  t:\n    runs-on: self-hosted\n    ", indented, "\n",
                         default_shell_.empty()
                             ? ""
                             : concat("defaults: {run: {shell: '", default_shell_, "'}}\n")));
}

StringMap EndToEnd::stokers_environment() const {
  auto environment = environment_;
  if (!is_fresh_pass() || environment.contains("STOKER_SHARED_PATHS")) return environment;
  Strings shared;
  const auto entries = platform::list_directory(box_.path());
  for (const auto& entry : *entries) {
    const auto name = entry.filename().string();
    const auto names_it = [&](const char* start) { return name.starts_with(start); };
    if (std::ranges::none_of(kUnshared, names_it)) shared.push_back(entry.string());
  }
  environment.set("STOKER_SHARED_PATHS", join(shared, ", "));
  return environment;
}

Program EndToEnd::start(const Strings& arguments) const {
  if (launcher_.empty()) return {stoker_path(), arguments, project_, stokers_environment()};
  Strings words(launcher_.begin() + 1, launcher_.end());
  words.push_back(stoker_path().string());
  words.insert(words.end(), arguments.begin(), arguments.end());
  return {launcher_.front(), words, project_, stokers_environment()};
}

Finished EndToEnd::stoker(const Strings& arguments) const {
  auto program = start(arguments);
  const int exit_code = program.wait();
  return {exit_code, program.output()};
}

std::string EndToEnd::shell(std::string_view script) const {
  auto environment = stokers_environment();
  environment.set("STOKER", stoker_path().string());
  const auto bash =
      platform::find_program("bash", platform::environment().get("PATH")).value_or("bash");
  Program program(bash, {"-euc", unindent(script)}, project_, environment);
  EXPECT_EQ(program.wait(), 0) << script << "\n" << program.output();
  return std::string(trim(program.output()));
}

void EndToEnd::send_signal(std::string_view name, Program& program) const {
  if (name == "KILL") return kill(program.pid());
  if (on_windows()) return program.press_ctrl_c();
  shell(concat("kill -", name, " ", program.pid()));
}

void EndToEnd::kill(std::int64_t pid) {
  const auto ours = platform::descendants();
  const auto found =
      std::ranges::find(ours, pid, [](const auto& process) { return process.id.pid; });
  ASSERT_NE(found, ours.end()) << pid << " is not a process of this test";
  EXPECT_TRUE(platform::kill_process(found->id));
  EXPECT_TRUE(test_loop().run(platform::wait_for_exit(found->id)));
}

std::int64_t EndToEnd::worker_of_job(int number) const {
  const auto ticket = parse_json(box_.read(concat("runner/jobs/local-", number, "/ticket.json")));
  return static_cast<std::int64_t>(ticket["worker"]["pid"].to_number());
}

void EndToEnd::open_gate() const {
  EXPECT_TRUE(open_gate_in(box_.path(), test_loop()));
}

void EndToEnd::pass_gate() const {
  EXPECT_TRUE(pass_gate_in(box_.path(), test_loop()));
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
