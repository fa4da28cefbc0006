#include <gmock/gmock.h>

#include "agent/queue/gitea/gitea_queue.hpp"
#include "agent/queue/gitea/task_log.hpp"
#include "agent/queue/gitea/task_plan.hpp"
#include "common/crypto/crypto.hpp"
#include "tests/support/files.hpp"
#include "tests/support/results.hpp"

namespace stoker::queue::gitea {
namespace {

using namespace std::chrono_literals;
using ::testing::HasSubstr;

TEST(GiteaProtocol, TellsThePermanentFromThePassing) {
  const auto of = [](int status, std::string_view code, std::string_view message) {
    return refusal_in(
        http::Reply{status, {}, wire::write(Object{{"code", code}, {"message", message}})});
  };
  EXPECT_EQ(of(500, "unknown", "rpc error: code = Unauthenticated desc = unregistered runner"),
            Refusal::unknown_runner);
  EXPECT_EQ(of(500, "unknown", "get task: task with id 9: resource does not exist"),
            Refusal::unknown_task);
  EXPECT_EQ(of(500, "unknown", "rpc error: code = Internal desc = database is locked"),
            Refusal::passing);
  EXPECT_EQ(of(401, "unauthenticated", "no"), Refusal::unknown_runner);
  EXPECT_EQ(of(409, "already_exists", "no"), Refusal::log_closed);
  EXPECT_EQ(refusal_in(http::Reply{401, {}, "<p>Sign in</p>"}), Refusal::passing);
  EXPECT_EQ(refusal_in(server_error("the connection was refused")), Refusal::passing);
}

TEST(GiteaProtocol, PollsQuicklyAfterActivityAndGentlyWhenIdle) {
  EXPECT_EQ(poll_interval(0s), 100ms);
  EXPECT_EQ(poll_interval(10s), 500ms);
  EXPECT_EQ(poll_interval(24h), 2s);
}

class GiteaPlan : public ::testing::Test {
 protected:
  [[nodiscard]] Job job_in(std::string_view payload) const {
    TaskPlan plan(
        Object{{"workflowPayload", to_base64(payload)}, {"context", context_}, {"needs", needs_}},
        runner_, std::vector<workflow::WorkflowFile>());
    return plan.next().value().job.value();
  }

  [[nodiscard]] std::string image_with(std::string_view keys) const {
    const auto job = job_in(concat("jobs: {t: {steps: [{run: x}], ", keys, "}}"));
    const auto container = job.container.evaluate({job.contexts.members()}).value();
    return job.refusal + (container.is_primitive() ? container : container["image"]).to_string();
  }

  Object needs_;
  Registration runner_{
      .url = "http://inside",
      .labels = {"jammy:docker://ubuntu:22.04", "metal:host", "bare", "box:lxc://debian"}};
  Object context_{{"workflow", "ci.yml"},
                  {"token", "job-token"},
                  {"server_url", "https://outside/"},
                  {"gitea_default_actions_url", "https://outside"}};
};

TEST_F(GiteaPlan, ALabelsImageServesAJobThatHasNoneOfItsOwn) {
  EXPECT_EQ(image_with("runs-on: jammy"), "ubuntu:22.04");
  EXPECT_EQ(image_with("runs-on: []"), "ubuntu:22.04");
  EXPECT_EQ(image_with("runs-on: [metal, jammy]"), "");
  EXPECT_EQ(image_with("runs-on: bare"), "");
  EXPECT_EQ(image_with("runs-on: jammy, container: own"), "own");
  EXPECT_EQ(image_with("runs-on: jammy, container: {image: '${{ vars.NONE }}'}"), "ubuntu:22.04");
  EXPECT_EQ(image_with("runs-on: jammy, container: {image: ''}"), "ubuntu:22.04");
  EXPECT_EQ(image_with("runs-on: jammy, container: {options: --init}"), "ubuntu:22.04");
  EXPECT_EQ(image_with(R"(runs-on: jammy, container: "${{ fromJSON('{}') }}")"), "ubuntu:22.04");
  EXPECT_EQ(image_with("runs-on: metal, container: {options: --init}"), "");
  EXPECT_THAT(image_with("runs-on: box"), HasSubstr("neither the host nor an image"));
}

TEST_F(GiteaPlan, ForgejosOwnNamesComeFirst) {
  const auto* const payload = "jobs: {t: {runs-on: bare, steps: [{run: x}]}}";
  EXPECT_EQ(job_in(payload).actions_url, "");
  context_.set_all({{"forgejo_default_actions_url", "https://actions.test"},
                    {"gitea_runtime_token", "old"},
                    {"forgejo_runtime_token", "new"}});
  const auto job = job_in(payload);
  EXPECT_EQ(job.actions_url, "https://actions.test");
  EXPECT_EQ(job.action_variables.get("ACTIONS_RUNTIME_TOKEN"), "new");
  EXPECT_EQ(job.step_variables.get("FORGEJO_ACTIONS"), "true");
  EXPECT_EQ(job.container.text(), "node:22-bookworm");
  EXPECT_FALSE(job.contexts["github"].members().contains("forgejo_runtime_token"));
}

TEST_F(GiteaPlan, AnyJobIdIsTakenAndNeedsKeepTheirKeys) {
  for (const auto* id : {"call.job1", "__namespace..build", "1 a/b#2", "Build", "x"})
    needs_.set(id, Object{{"result", "RESULT_SUCCESS"}, {"outputs", Object{{"v", id}}}});
  for (const std::string id : {"call.job2", "__x", "build", "1 a", "1 a/b", "é"}) {
    const auto job = job_in(concat("jobs: {'", id, "': {steps: [{run: x}], ",
                                   "if: \"needs['__namespace..build'].result == 'success'\"}}"));
    ASSERT_EQ(job.refusal, "") << id;
    EXPECT_EQ(job.contexts["github"]["job"].to_string(), id);
    EXPECT_EQ(job.contexts["needs"].members().keys(), needs_.keys());
    EXPECT_EQ(job.contexts["needs"]["build"]["outputs"]["v"].to_string(), "Build");
  }
}

TEST_F(GiteaPlan, ACalledJobsInputsComeFromWhereItsServerPutsThem) {
  const auto* const payload = R"(
on: {workflow_call: {inputs: {n: {type: number, default: 1}}}}
jobs: {call.t: {steps: [{run: x}]}})";
  context_.set_all(
      {{"event_name", "workflow_call"}, {"event", Object{{"inputs", Object{{"n", 2.0}}}}}});
  EXPECT_EQ(job_in(payload).contexts["inputs"]["n"].to_number(), 2);
  context_.set("forgejo_server_version", "15.0.0");
  EXPECT_EQ(job_in(payload).contexts["inputs"]["n"].to_number(), 1);
}

TEST_F(GiteaPlan, AServiceMayHaveACmd) {
  const auto job =
      job_in("jobs: {t: {steps: [{run: x}], services: {db: {image: a, cmd: [-c, 'b ${{ 1 }}']}}}}");
  ASSERT_EQ(job.refusal, "");
  EXPECT_EQ(wire::write(job.services.evaluate({}).value()["db"]["cmd"]), R"(["-c","b 1"])");
}

TEST_F(GiteaPlan, TextSurvivesAndWhatTheServerQuotedIsTypedAgain) {
  const auto job = job_in(R"(
on: [an_event_of_its_own]
jobs:
  t:
    timeout-minutes: "2"
    strategy: {fail-fast: "false", max-parallel: "1", matrix: {os: [{name: a}]}}
    steps: [{run: "\e\x7F\x85\u2028\uFEFF\U0001F525 \"\\\n", with: null}])");
  ASSERT_EQ(job.refusal, "");
  EXPECT_EQ(job.timeout, 2min);
  EXPECT_EQ(job.contexts["matrix"]["os"]["name"].to_string(), "a");
  EXPECT_EQ(job.steps.at(0).script.text(), "\x1B\x7F\xC2\x85\u2028\uFEFF\U0001F525 \"\\\n");
}

TEST_F(GiteaPlan, APayloadThatCannotBeReadFailsWithTheReason) {
  EXPECT_THAT(job_in("jobs: [").refusal, HasSubstr("stoker cannot run this job: "));
  EXPECT_THAT(job_in("jobs: {}").refusal, HasSubstr("has 0 jobs"));
  EXPECT_THAT(job_in("jobs: {t: {steps: [{name: idle}]}}").refusal, HasSubstr("nothing to do"));
}

TEST(GiteaLog, GivesTheSameRowsHoweverTheJournalGrows) {
  const testing::Sandbox box;
  const std::string time = "2026-01-02T03:04:05.1234567Z";
  const auto before = concat(time, " set up\n");
  const auto log = concat(before, time, " first\nsecond\n", time, " ",
                          std::string(TaskLog::kLongestRow - 1, 'x'), "é\n");
  const auto events =
      concat(encode(journal::Event{time, 0, journal::StepPlanned{2, "", "0"}}), "\n",
             encode(journal::Event{time, before.size(), journal::StepBegan{2}}), "\n");
  box.write("events.jsonl", events);
  const std::vector<Section> sections{{"Heading", time, journal::JobFolder(box.path())}};
  for (const auto cut :
       {before.size(), before.size() + 31, before.size() + 35, log.size() - 2, log.size()}) {
    TaskLog rows(sections);
    Strings ends;
    for (const auto size : {cut, log.size()}) {
      box.write("job.log", log.substr(0, size));
      while (const auto row = rows.next().value()) ends.emplace_back(row->content.substr(0, 7));
    }
    EXPECT_EQ(join(ends, "|"), "Heading|set up|first|second|xxxxxxx|é") << cut;
    EXPECT_EQ(rows.steps().at(0).first_row, 2);
    EXPECT_EQ(rows.steps().at(0).rows, 4);
  }
}

}  // namespace
}  // namespace stoker::queue::gitea
