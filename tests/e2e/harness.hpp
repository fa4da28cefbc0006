#pragma once

#include <gmock/gmock.h>

#include "agent/expression/value.hpp"
#include "tests/e2e/program.hpp"
#include "tests/support/files.hpp"

// A missing tool skips the test, but in CI that is a failure.
#define REQUIRE_TOOL(name)                                  \
  if (!find_tool(name)) {                                   \
    ASSERT_FALSE(in_ci()) << (name) << " is not installed"; \
    GTEST_SKIP() << (name) << " is not installed";          \
  }

// For a test of what Windows lacks, or of what needs git or coreutils, which Wine's bash lacks.
#define NOT_ON_WINDOWS(need) \
  if (on_windows()) GTEST_SKIP() << "It needs " << (need);

// The suite runs once more with each job in a fresh machine. This is for a test of what only the
// real machine lets a job do.
#define ON_HOST_ONLY(need) \
  if (is_fresh_pass()) GTEST_SKIP() << "It needs " << (need);

#define REQUIRE_ROOT()                        \
  NOT_ON_WINDOWS("root");                     \
  if (shell("id -u") != "0") {                \
    ASSERT_FALSE(in_ci()) << "It needs root"; \
    GTEST_SKIP() << "It needs root";          \
  }

namespace stoker::testing {

using ::testing::HasSubstr;
using ::testing::Not;

struct Finished {
  int exit_code = -1;
  std::string output;
};

// What `stoker run` did.
struct RunResult : Finished {
  Value report;
  Strings log;  // Of all jobs, without timestamps.

  [[nodiscard]] const Value& job(std::size_t index = 0) const {
    return report["jobs"].items().at(index);
  }
  [[nodiscard]] std::string conclusion() const { return report["conclusion"].to_string(); }
  // The rest of each line that starts with `prefix`, joined with "|".
  [[nodiscard]] std::string lines_after(std::string_view prefix) const;
  // Tests have their steps print what they see after "> ".
  [[nodiscard]] std::string seen() const { return lines_after("> "); }
  [[nodiscard]] std::string errors() const { return lines_after("##[error]"); }
  // "name=conclusion" for each step of the first job, joined with "|".
  [[nodiscard]] std::string steps() const;
};

// Runs the real stoker in a project folder and a home of its own. Steps find the sandbox in $BOX.
// In the fresh pass they see only what was there when stoker started, so they write in $BOX/out.
class EndToEnd : public ::testing::Test {
 protected:
  EndToEnd();
  void TearDown() override;

  static bool in_ci();
  static bool on_windows();
  static bool is_fresh_pass();
  // The program that tests/e2e/puppet/main.cpp describes.
  static Path puppet();
  // Where stoker finds its own libraries, for a test that replaces PATH.
  static std::string library_path();
  void add_to_path(const Path& folder);
  [[nodiscard]] bool find_tool(std::string_view name) const;

  // Writes a file of the project, unindented.
  void write(const Path& name, std::string_view text) const;
  // Writes ci.yml with one job, "t". `keys` are that job's, such as "steps:".
  void write_job(std::string_view keys) const;

  // environment_, with the shared paths of the fresh pass.
  [[nodiscard]] StringMap stokers_environment() const;
  [[nodiscard]] Program start(const Strings& arguments) const;
  [[nodiscard]] Finished stoker(const Strings& arguments) const;
  // Runs a bash script in the project, and fails the test if the script does.
  std::string shell(std::string_view script) const;  // NOLINT(modernize-use-nodiscard)
  // On Windows, any but KILL is Ctrl-C.
  void send_signal(std::string_view name, Program& program) const;
  static void kill(std::int64_t pid);
  [[nodiscard]] std::int64_t worker_of_job(int number) const;
  // The other sides of a step's `puppet wait` and `puppet open`.
  void open_gate() const;
  void pass_gate() const;

  // These run ci.yml.
  [[nodiscard]] Program start_run(const Strings& options = {}) const;
  [[nodiscard]] RunResult finish_run(Program& program) const;
  [[nodiscard]] RunResult run(const Strings& options = {}) const;
  [[nodiscard]] RunResult run_job(std::string_view keys, const Strings& options = {}) const;

  Sandbox box_;
  Strings launcher_;  // A command line that stoker's is added to.
  Path project_ = box_.path() / "project";
  StringMap environment_;
  // For write_job(), so that one test serves both systems.
  std::string default_shell_ = on_windows() ? "bash -e {0}" : "";
};

std::string file_url(const Path& path);
Value parse_json(std::string_view text);

}  // namespace stoker::testing
