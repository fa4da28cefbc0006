#include "tests/e2e/gitea/gitea_server.hpp"

#include "platform/files.hpp"
#include "platform/programs.hpp"

namespace stoker::testing {

GiteaServer::GiteaServer(StringMap environment)
    : environment_(std::move(environment)), folder_(*platform::make_temporary_directory("gitea-")) {
  start();
}

GiteaServer::~GiteaServer() {
  EXPECT_TRUE(platform::remove_tree(folder_));
}

Program GiteaServer::python(std::string_view script, Strings words) const {
  words.insert(words.begin(), {"-B", test_source(script).string()});
  return {*platform::find_program("python3", environment_.get("PATH")), std::move(words), folder_,
          environment_};
}

void GiteaServer::start() {
  process_ = python("beds/gitea.py", {folder_.string(), "serve"});
  facts_ = parse_json(command({"ready"}));
}

std::string GiteaServer::command(Strings words) const {
  words.insert(words.begin(), folder_.string());
  auto program = python("beds/gitea.py", words);
  EXPECT_EQ(program.wait(), 0) << join(words, " ") << "\n"
                               << program.output() << process_->output();
  return std::string(trim(program.output()));
}

std::pair<Program, std::string> GiteaServer::start_front() const {
  auto front = python("e2e/gitea/front.py", {fact("url")});
  EXPECT_TRUE(front.wait_for(" ."));
  std::string url(split(front.output(), ' ').at(1));
  return {std::move(front), std::move(url)};
}

void WithGitea::SetUp() {
  REQUIRE_GITEA();
  gitea_.emplace(environment_);
}

void WithGitea::push_jobs(std::string_view jobs, std::string_view header) const {
  box_.write(
      project_ / ".gitea/workflows/ci.yml",
      concat(unindent(header), "\njobs:\n  ", replace_all(unindent(jobs), "\n", "\n  "), "\n"));
  gitea_->command({"push", project_.string(), "app"});
}

void WithGitea::push_job(std::string_view keys) const {
  push_jobs(concat("t:\n  runs-on: self-hosted\n  ", replace_all(unindent(keys), "\n", "\n  ")));
}

Finished WithGitea::register_runner(Strings options) const {
  options.insert(options.begin(), {"register", "--url", gitea_->fact("url"), "--token",
                                   gitea_->fact("runner_token"), "--name", "box"});
  return stoker(options);
}

Program WithGitea::start_listening(Strings options) const {
  if (!platform::path_exists(box_.path() / "runner/.runner")) {
    const auto registered = register_runner();
    EXPECT_EQ(registered.exit_code, 0) << registered.output;
  }
  options.insert(options.begin(), "start");
  auto daemon = start(options);
  daemon.wait_for("Listening for jobs");
  return daemon;
}

std::string WithGitea::seen_in(const Value& job_or_step) {
  const auto log = job_or_step["log"].to_string();
  const auto lines = split_lines(log);
  return RunResult{.log = {lines.begin(), lines.end()}}.seen();
}

std::string WithGitea::steps_of(const Value& job) {
  Strings steps;
  for (const auto& step : job["steps"].items())
    steps.push_back(concat(step["name"].to_string(), "=", step["state"].to_string()));
  return join(steps, "|");
}

}  // namespace stoker::testing
