#pragma once

#include <optional>

#include "tests/e2e/harness.hpp"

namespace stoker::testing {

// A real Gitea, through tests/beds/gitea.py. Its user is "demo".
class GiteaServer {
 public:
  explicit GiteaServer(StringMap environment);
  GiteaServer(const GiteaServer&) = delete;
  GiteaServer& operator=(const GiteaServer&) = delete;
  ~GiteaServer();

  // Also again, after its process has been killed.
  void start();
  [[nodiscard]] std::int64_t pid() const { return process_->pid(); }
  // "url", "runner_token" or "access_token".
  [[nodiscard]] std::string fact(std::string_view name) const { return facts_[name].to_string(); }

  // One of the script's commands. Gives what it prints.
  std::string command(Strings words) const;  // NOLINT(modernize-use-nodiscard)
  // Waits for that many jobs to have ended, and gives their records by name.
  [[nodiscard]] Value ended(int count) const {
    return parse_json(command({"ended", concat(count)}));
  }
  // front.py, once it listens, and its address.
  [[nodiscard]] std::pair<Program, std::string> start_front() const;

 private:
  [[nodiscard]] Program python(std::string_view script, Strings words) const;

  StringMap environment_;
  Path folder_;  // Outside the sandbox, which the account that Gitea runs as cannot enter.
  std::optional<Program> process_;
  Value facts_;
};

#define REQUIRE_GITEA()                                                  \
  NOT_ON_WINDOWS("git. tests/beds/gitea_wine_test.sh stands in for it"); \
  REQUIRE_TOOL("python3");                                               \
  REQUIRE_TOOL("git");                                                   \
  REQUIRE_TOOL("gitea")

class WithGitea : public EndToEnd {
 protected:
  void SetUp() override;

  // Pushes the project to the private repository demo/app, with a workflow that has these jobs.
  void push_jobs(std::string_view jobs, std::string_view header = "on: push") const;
  // The same for one job, "t". `keys` are that job's, such as "steps:".
  void push_job(std::string_view keys) const;

  [[nodiscard]] Finished register_runner(Strings options = {}) const;
  // Registers, unless that has been done, and returns once the daemon listens.
  [[nodiscard]] Program start_listening(Strings options = {}) const;

  // Tests have their steps print what they see after "> ". Joined with "|".
  [[nodiscard]] static std::string seen_in(const Value& job_or_step);
  // "name=state" for each step on the job's page, joined with "|".
  [[nodiscard]] static std::string steps_of(const Value& job);

  std::optional<GiteaServer> gitea_;
};

}  // namespace stoker::testing
