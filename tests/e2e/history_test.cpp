#include "tests/e2e/gitea/gitea_server.hpp"
#include "tests/e2e/github/fake_github.hpp"

namespace stoker::testing {
namespace {

using ::testing::AllOf;
using ::testing::ContainsRegex;

std::string fields_of(const Value& object, const Strings& names) {
  Strings texts;
  for (const auto& name : names) texts.push_back(object[name].to_string());
  return join(texts, "|");
}

class JobHistory : public EndToEnd {
 protected:
  void SetUp() override {
    NOT_ON_WINDOWS("git");
    REQUIRE_TOOL("curl");
    write("ci.yml", R"(
      name: C++ & more
      on: push
      jobs:
        t:
          runs-on: x
          steps:
            - name: Boil
              run: ${{ secrets.SCRIPT }})");
    sha_ = shell(
        "git init -q -b topic; git add .; git -c user.name=a -c user.email=a@b commit -qm a; "
        "git rev-parse HEAD");
    daemon_.emplace(start({"start", "--slots", "2"}));
    ASSERT_TRUE(daemon_->wait_for("is serving"));
  }

  [[nodiscard]] Value api(std::string_view target) const {
    return parse_json(shell(concat(
        R"~(cd "$STOKER_DIR"; field() { grep -o "\"$1\":[^,}]*" control.json | tr -d '"' | cut -d: -f2; }
        curl -s -H "Authorization: Bearer $(field token)" "http://127.0.0.1:$(field port))~",
        target, '"')));
  }

  std::string sha_;
  std::optional<Program> daemon_;
};

TEST_F(JobHistory, TellsTheSameWithAndWithoutTheDaemon) {
  const auto* failing = "SCRIPT=echo 'KeyError: tea'; exit 1";
  for (const auto* script : {"SCRIPT=echo fine", failing, failing})
    ASSERT_LE(stoker({"submit", "-f", "ci.yml", "--secret", script}).exit_code, 1);
  const std::vector<Strings> commands{
      {"jobs", "--json", "--conclusion", "failure", "--workflow", "C++ & more", "--since", "1d"},
      {"jobs", "--branch", "topic", "--repository", "local/project"},
      {"jobs", "2"},
      {"why", "3"},
      {"stats"},
      {"stats", "--json", "--branch", "main"},
      {"logs", "-f", "1"},
      {"logs", "9"},
      {"jobs", "--since", "yesterday"}};
  Strings told;
  for (const auto& command : commands) told.push_back(stoker(command).output);
  const auto failed = parse_json(told[0]);
  ASSERT_EQ(failed.items().size(), 2U);
  EXPECT_EQ(fields_of(failed.items()[0], {"id", "repository", "branch", "sha", "event", "url"}),
            concat("2|local/project|topic|", sha_, "|push|"));
  EXPECT_THAT(told[1], ContainsRegex("1 +success .* local/project +C.. & more +topic +" +
                                     sha_.substr(0, 7) + " +t\n"));
  EXPECT_THAT(told[2], ContainsRegex("Event +push\nActor +[^\n]+\nSlot +[12]\n.*failure .* Boil"));
  EXPECT_THAT(told[3], HasSubstr("It last passed as job 1, on the same commit."));
  EXPECT_THAT(told[4], AllOf(HasSubstr("1 succeeded, 2 failed (67%)"), HasSubstr("> t > Boil\n"),
                             ContainsRegex("2 +2 +3 +Boil: KeyError: tea"),
                             ContainsRegex(sha_.substr(0, 7) + " +3 +1 ")));
  EXPECT_EQ(parse_json(told[5])["total"]["count"].to_string(), "0");
  EXPECT_THAT(told[6], HasSubstr("Z fine\n"));
  EXPECT_THAT(told[7], HasSubstr("there is no job 9"));
  EXPECT_THAT(told[8], HasSubstr("--since cannot be \"yesterday\""));
  EXPECT_EQ(fields_of(api("/v1/filters")["branches"].items().at(0), {"name", "jobs"}), "topic|3");
  EXPECT_EQ(api("/v1/jobs?before=3&limit=1").items().at(0)["id"].to_string(), "2");

  ASSERT_EQ(stoker({"drain", "--wait"}).exit_code, 0);
  for (std::size_t i = 0; i < commands.size(); ++i) EXPECT_EQ(stoker(commands[i]).output, told[i]);
}

TEST_F(JobHistory, ARunningJobHasItsSlotAndTheLogOfItsLastSuccess) {
  ASSERT_EQ(stoker({"submit", "-f", "ci.yml", "--secret", "SCRIPT=echo fine"}).exit_code, 0);
  ASSERT_EQ(
      stoker({"submit", "ci.yml", "--secret", "SCRIPT=echo up-$((1)); puppet wait"}).exit_code, 0);
  ASSERT_TRUE(start({"logs", "-f", "2"}).wait_for("Z up-1\n"));
  const auto slots = api("/v1/slots");
  Strings doing;
  for (const auto& slot : slots.items())
    doing.push_back(slot["job"]["id"].to_string() + slot["step"]["name"].to_string());
  EXPECT_THAT(doing, ::testing::UnorderedElementsAre("2Boil", ""));
  EXPECT_THAT(box_.read("runner/jobs/local-2/last-success.log"), HasSubstr("Z fine\n"));

  send_signal("KILL", *daemon_);
  daemon_->wait();
  EXPECT_THAT(stoker({"jobs"}).output,
              AllOf(HasSubstr("No daemon is running"), ContainsRegex("2 +running")));
  const auto followed = stoker({"logs", "-f", "2"});
  EXPECT_EQ(followed.exit_code, 1);
  EXPECT_THAT(followed.output, AllOf(HasSubstr("Z up-1\n"), HasSubstr("cannot follow job 2")));

  auto next = start({"start"});
  ASSERT_TRUE(next.wait_for("is serving"));
  open_gate();
  EXPECT_EQ(stoker({"logs", "-f", "2"}).exit_code, 0);
  EXPECT_THAT(shell(R"(ls "$STOKER_DIR/jobs/local-2")"), Not(HasSubstr("last-success")));
}

class GiteaHistory : public WithGitea {};

TEST_F(GiteaHistory, AJobSaysWhatItWasAndLinksToItsRun) {
  const auto daemon = start_listening();
  push_job("steps: [{run: 'true'}]");
  static_cast<void>(gitea_->ended(1));
  const auto job = parse_json(stoker({"jobs", "--json"}).output).items().at(0);
  EXPECT_EQ(
      fields_of(job, {"repository", "workflow", "branch", "event", "actor", "slot", "url"}),
      concat("demo/app|ci.yml|main|push|demo|1|", gitea_->fact("url"), "/demo/app/actions/runs/1"));
  EXPECT_EQ(job["sha"].to_string(), shell("git rev-parse HEAD"));
}

class GitHubHistory : public WithFakeGitHub {};

TEST_F(GitHubHistory, AJobSaysWhatItWasAndLinksToItsRun) {
  const auto daemon = start_listening();
  queue({script("exit 0")}, R"({'contextData': {'github': {'t': 2, 'd': [
    {'k': 'repository', 'v': 'octo/app'}, {'k': 'server_url', 'v': 'https://github.test'},
    {'k': 'run_id', 'v': '77'}, {'k': 'workflow', 'v': 'CI'}, {'k': 'ref_name', 'v': '7/merge'},
    {'k': 'head_ref', 'v': 'topic'}, {'k': 'sha', 'v': 'abc'}, {'k': 'actor', 'v': 'mona'},
    {'k': 'event_name', 'v': 'pull_request'}]}}})");
  static_cast<void>(completed());
  EXPECT_EQ(fields_of(parse_json(stoker({"jobs", "--json"}).output).items().at(0),
                      {"repository", "workflow", "branch", "sha", "event", "actor", "slot", "url"}),
            "octo/app|CI|topic|abc|pull_request|mona|1|"
            "https://github.test/octo/app/actions/runs/77");
}

}  // namespace
}  // namespace stoker::testing
