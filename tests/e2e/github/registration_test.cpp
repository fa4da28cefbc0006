#include "common/crypto/crypto.hpp"
#include "platform/files.hpp"
#include "platform/secrets.hpp"
#include "tests/e2e/github/fake_github.hpp"

namespace stoker::testing {
namespace {

class Registering : public WithFakeGitHub {
 protected:
  [[nodiscard]] std::string runners(std::string_view field = "name") const {
    Strings values;
    const auto state = control("{}");
    for (const auto& runner : state["runners"].items()) values.push_back(runner[field].to_string());
    return join(values, "|");
  }

  static void expect_refusal(const Finished& run, int exit_code, std::string_view wanted) {
    EXPECT_EQ(run.exit_code, exit_code) << run.output;
    EXPECT_THAT(run.output, HasSubstr(std::string(wanted)));
    EXPECT_THAT(run.output, Not(HasSubstr("hunter2")));
  }
};

TEST_F(Registering, MakesARunnerForEachSlotAndRemovesThemAll) {
  ASSERT_EQ(
      register_runner({"--slots", "3", "--labels", "gpu, big", "--runnergroup", "gpu"}).exit_code,
      0);
  EXPECT_EQ(runners(), "box-1|box-2|box-3");
  EXPECT_EQ(runners("group"), "3|3|3");
  EXPECT_THAT(runners("labels"), ::testing::MatchesRegex("self-hosted \\w+ \\w+ gpu big.*"));
  EXPECT_THAT(stoker({"doctor"}).output,
              HasSubstr("box-3 of https://github.test/octo/app can sign in"));

  control("{'faults': {'add': [[403, {'message': 'Not allowed'}]]}}");
  expect_refusal(register_runner({"--name", "other", "--replace"}), 1, "Not allowed");
  EXPECT_THAT(stoker({"doctor"}).output,
              HasSubstr("box-3 of https://github.test/octo/app can sign in"));
  ASSERT_EQ(register_runner({"--slots", "2", "--replace"}).exit_code, 0);
  control("{'faults': {'remove': [[404, null]]}}");
  expect_refusal(stoker({"remove", "--token", "right-token"}), 1, "HTTP 404");
  EXPECT_EQ(runners(), "box-1|box-2");
  box_.write("token", "ghp_personal\r\n");
  EXPECT_THAT(stoker({"remove", "--token-file", "../token"}).output, HasSubstr("Removed box-2"));
  EXPECT_EQ(runners(), "");
  EXPECT_THAT(stoker({"remove"}).output, HasSubstr("has no registration"));
  EXPECT_FALSE(platform::path_exists(box_.path() / "runner/.credentials_rsaparams"));
}

TEST_F(Registering, TakesTheOfficialVariablesAndKeepsThemFromJobs) {
  environment_.set_all({{"ACTIONS_RUNNER_INPUT_URL", kUrl},
                        {"ACTIONS_RUNNER_INPUT_PAT", "ghp_personal"},
                        {"ACTIONS_RUNNER_INPUT_NAME", "from-variable"},
                        {"ACTIONS_RUNNER_INPUT_WORK", "elsewhere"}});
  ASSERT_EQ(stoker({"register", "--unattended", "--disableupdate"}).exit_code, 0);
  const auto daemon = start_listening();
  queue({script("echo \"> $RUNNER_NAME [$ACTIONS_RUNNER_INPUT_PAT]\"")});
  EXPECT_THAT(log_of(completed()), HasSubstr("Z > from-variable []\n"));
  EXPECT_TRUE(platform::is_folder(box_.path() / "runner/elsewhere/app/app"));
  if (on_windows()) {
    EXPECT_THAT(box_.read("runner/.credentials_rsaparams"), Not(HasSubstr("modulus")));
  } else {
    EXPECT_EQ(shell("cd ../runner; stat -c %a .credentials*"), "600\n600");
  }
}

TEST_F(Registering, AsRootLeavesTheKeysToTheFoldersOwner) {
  NOT_ON_WINDOWS("coreutils");
  if (shell("id -u") != "0") GTEST_SKIP() << "It needs root";
  shell("chown -R nobody ../runner");
  ASSERT_EQ(register_runner({"--slots", "2"}).exit_code, 0);
  EXPECT_EQ(shell("cd ../runner; find . ! -user nobody; ls -A runners/2"),
            ".credentials\n.credentials_rsaparams\n.runner");
}

TEST_F(Registering, EachMistakeHasItsOwnMessageAndLeavesNoRunner) {
  expect_refusal(register_runner({"--token", "hunter2"}), 2, "the token was refused");
  expect_refusal(register_runner({"--token", "ghp_hunter2"}), 2, "the personal token was refused");
  expect_refusal(register_runner({"--url", "github.test/octo"}), 2, "does not start with https://");
  expect_refusal(register_runner({"--url", "https://github.test/octo/app/settings"}), 2,
                 "not that of a repository");
  expect_refusal(register_runner({"--runnergroup", "Gpus"}), 2, "Did you mean \"Gpu\"?");
  expect_refusal(register_runner({"--name", "a/b"}), 2, "cannot be named");
  expect_refusal(stoker({"register", "--url", kUrl}), 2, "--token is missing");
  expect_refusal(register_runner({"--url", "https://unnamed.test/octo"}), 1, "hostname mismatch");
  expect_refusal(register_runner({"--https-proxy", concat("me:hunter2@127.0.0.1:", plain_port_)}),
                 1, "answered HTTP 407\n  Check the user and password.");
  control("{'faults': {'sign_in': [[404, null]]}}");
  expect_refusal(register_runner(), 2, "does not answer as GitHub's API does");
  box_.write("runner/stoker.yml", "");
  expect_refusal(register_runner({"--url", concat("https://localhost:", tls_port_, "/octo")}), 1,
                 "name that root in the setting ca_file");
  EXPECT_EQ(runners(), "");
}

TEST_F(Registering, ANameOrAFolderThatIsTakenNeedsReplace) {
  ASSERT_EQ(register_runner().exit_code, 0);
  const auto key = box_.read("runner/.credentials_rsaparams");
  expect_refusal(register_runner({"--name", "other"}), 2, "is already registered as box");
  EXPECT_EQ(box_.read("runner/.credentials_rsaparams"), key);

  box_.write("second/stoker.yml", box_.read("runner/stoker.yml"));
  expect_refusal(register_runner({"--dir", "../second"}), 2, "there is already a runner named box");
  EXPECT_EQ(register_runner({"--dir", "../second", "--replace"}).exit_code, 0);
  expect_refusal(stoker({"start", "--refusal-timeout", "0"}), 2,
                 "GitHub no longer knows the runner box");
  expect_refusal(stoker({"doctor"}), 1, "stoker register --replace");
  expect_refusal(register_runner(), 2, "stoker register --replace");
}

TEST_F(Registering, AgainWithTheSameSettingsChangesNothing) {
  const auto settings = box_.read("runner/stoker.yml") + "\nslots: 2\n";
  box_.write("runner/stoker.yml", settings + "labels: [gpu, big]");
  ASSERT_EQ(register_runner().exit_code, 0);
  EXPECT_THAT(runners("labels"), HasSubstr(" gpu big|"));
  const auto key = box_.read("runner/.credentials_rsaparams");
  const auto again = register_runner({"--token", "expired", "--labels", "BIG,gpu"});
  EXPECT_EQ(again.exit_code, 0);
  EXPECT_THAT(again.output, HasSubstr(concat("box-2 is already registered with ", kUrl,
                                             ". Nothing was changed.")));
  box_.write("runner/stoker.yml", settings + "labels: [gpu]");
  expect_refusal(register_runner({"--slots", "3"}), 2, "differs in: slots, labels");
  EXPECT_EQ(box_.read("runner/.credentials_rsaparams"), key);
  EXPECT_EQ(runners(), "box-1|box-2");
}

TEST_F(Registering, AnOfficialRunnersFolderIsTakenOverAsItStands) {
  ASSERT_EQ(register_runner().exit_code, 0);
  const auto ours = parse_json(box_.read("runner/.runner"));
  const auto theirs = concat("\xEF\xBB\xBF{\r\n  \"agentId\": ", ours["agentId"].to_string(), R"(,
    "agentName": "box", "poolId": 1, "poolName": "Default", "serverUrl": "https://github.test/tenant/",
    "gitHubUrl": "https://github.test/octo/app", "workFolder": "_work")");
  box_.write("runner/.runner", theirs + "}");
  box_.write("runner/.runner_migrated",
             theirs + R"(, "useV2Flow": true, "serverUrlV2": "https://github.test/broker/"})");
  box_.write("runner/.env", "FROM_DOT_ENV=yes\n");
  ASSERT_TRUE(
      platform::copy_file(puppet(), box_.path() / "runner/externals/node20/bin" /
                                        Path("node").concat(puppet().extension().native())));
  control(
      "{'actions': {'octo/js': {'action.yml': 'runs: {using: node20, main: main.js}', 'main.js': "
      "''}}}");
  const auto daemon = start_listening();
  queue({script("echo \"> $FROM_DOT_ENV\""), action("octo/js")});
  const auto log = log_of(completed());
  EXPECT_THAT(log, HasSubstr("Z > yes\n"));
  EXPECT_THAT(log, HasSubstr("main.js]\n"));
  EXPECT_EQ(box_.read("runner/.runner"), theirs + "}");
  EXPECT_EQ(control("{'until': \"calls.count('add') == 1 and 'migrate' not in calls\"}")["runners"]
                .items()
                .size(),
            1);
}

TEST_F(Registering, AJitConfigurationRunsOneJobAndIsForgotten) {
  ASSERT_EQ(register_runner({"--ephemeral"}).exit_code, 0);
  const auto id = parse_json(box_.read("runner/.runner"))["agentId"].to_string();
  const auto runner = concat(
      R"({"AgentId": ")", id,
      R"(", "AgentName": "box", "UseV2Flow": "True", "ServerUrlV2": "https://github.test/broker/"})");
  const auto key = *platform::unseal_secret(box_.read("runner/.credentials_rsaparams"));
  const auto jit = to_base64(
      concat(R"({".runner": ")", to_base64(runner), R"(", ".credentials": ")",
             to_base64(box_.read("runner/.credentials")), R"(", ".credentials_rsaparams": ")",
             to_base64(key), R"(", "../evil": "eA=="})"));
  ASSERT_EQ(stoker({"remove", "--local"}).exit_code, 0);
  expect_refusal(stoker({"start", "--jitconfig", jit.substr(0, 99)}), 2,
                 "the JIT configuration cannot be used");

  queue({script("true")});
  EXPECT_EQ(stoker({"start", "--jitconfig", jit}).exit_code, 0);
  EXPECT_EQ(completed()["completion"]["conclusion"].to_string(), "succeeded");
  EXPECT_FALSE(platform::path_exists(box_.path() / "runner/.runner"));
  EXPECT_FALSE(platform::path_exists(box_.path() / "evil"));
}

TEST_F(Registering, AnEphemeralRunnerCanStopWhenNoJobComes) {
  ASSERT_EQ(register_runner({"--ephemeral"}).exit_code, 0);
  const auto run = stoker({"start", "--idle-timeout", "1s"});
  EXPECT_EQ(run.exit_code, 0);
  EXPECT_THAT(run.output, HasSubstr("No job has come for 1s"));
  EXPECT_TRUE(platform::path_exists(box_.path() / "runner/.runner"));
}

}  // namespace
}  // namespace stoker::testing
