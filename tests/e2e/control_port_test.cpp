#include "tests/e2e/harness.hpp"

namespace stoker::testing {
namespace {

class ControlPort : public EndToEnd {
 protected:
  void SetUp() override {
    NOT_ON_WINDOWS("curl");
    REQUIRE_TOOL("curl");
    daemon_.emplace(start({"start"}));
    ASSERT_TRUE(daemon_->wait_for("is serving"));
    const auto page = parse_json(stoker({"status", "--json"}).output)["page"].to_string();
    environment_.set_all({{"PAGE", page}, {"URL", page.substr(0, page.find("/page/"))}});
  }

  [[nodiscard]] std::string status_of(std::string_view arguments) const {
    return shell(concat("curl -s -o /dev/null -w '%{http_code}' ", arguments));
  }

  std::optional<Program> daemon_;
};

TEST_F(ControlPort, OnlyHealthAndMetricsAreOpenAndThePagesTokenCannotRunCode) {
  for (const auto& [arguments, status] :
       StringMap{{"$URL/healthz", "200"},
                 {"$URL/metrics", "200"},
                 {"$URL/", "401"},
                 {"$URL/v1/jobs", "401"},
                 {"$URL/page/0123456789abcdef0123456789abcdef/", "401"},
                 {"$PAGE", "200"},
                 {"${PAGE}v1/jobs", "200"},
                 {"${PAGE}v1/jobs/9/log", "404"},
                 {"${PAGE}v1/jobs/9/log?offset=-1", "400"},
                 {"${PAGE}v1/jobs/9/log?offset=x", "400"},
                 {"-X POST ${PAGE}v1/runs/9/cancel", "404"},
                 {"-X POST $URL/v1/runs/9/cancel", "401"},
                 {"--path-as-is ${PAGE}../control.json", "404"},
                 {"-X POST ${PAGE}v1/runs", "401"},
                 {"-X POST ${PAGE}v1/drain", "401"},
                 {"-H 'Host: localhost:9' $PAGE", "200"},
                 {"-H 'Host: example.com' $PAGE", "403"},
                 {"-H 'Host: 127.0.0.1.example.com' $URL/metrics", "403"},
                 {"-H 'Origin: http://example.com' ${PAGE}v1/jobs", "403"},
                 {"-H \"Origin: $URL\" ${PAGE}v1/status", "200"},
                 {"-H \"Long: $(printf %040000d 0)\" $URL/healthz", "400"}})
    EXPECT_EQ(status_of(arguments), status) << arguments;
  EXPECT_THAT(shell("curl -si $PAGE"), HasSubstr("Content-Security-Policy: default-src 'none'"));
}

TEST_F(ControlPort, MetricsCountJobsAndPassPromtool) {
  REQUIRE_TOOL("promtool");
  write_job(
      "strategy: {fail-fast: false, matrix: {n: [1, 2, 3]}}\nsteps: [{run: 'test ${{ matrix.n }} "
      "!= 3'}]");
  ASSERT_EQ(stoker({"submit", "-f", "ci.yml"}).exit_code, 1);
  const auto metrics =
      shell("curl -s $URL/metrics | tee metrics.txt; promtool check metrics < metrics.txt");
  EXPECT_THAT(
      metrics,
      HasSubstr("stoker_jobs_total{repository=\"local/project\",conclusion=\"success\"} 2\n"));
  EXPECT_THAT(metrics, HasSubstr("stoker_job_duration_seconds_bucket{le=\"+Inf\"} 3\n"));
}

TEST_F(ControlPort, AReaderThatHasStalledHoldsUpNoJob) {
  write_job("steps: [{run: 'puppet wait; seq 1000000'}]");
  ASSERT_EQ(stoker({"submit", "ci.yml"}).exit_code, 0);
  Program reader("/bin/sh",
                 {"-c",
                  "curl -sN \"${PAGE}v1/jobs/1/log?follow=true\" | { read -r line; echo stalled; "
                  "sleep 600; }"},
                 project_, environment_);
  ASSERT_TRUE(reader.wait_for("stalled"));
  open_gate();
  EXPECT_TRUE(daemon_->wait_for("Finished local-1: success"));
}

}  // namespace
}  // namespace stoker::testing
