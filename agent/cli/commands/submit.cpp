#include "agent/cli/daemon_client.hpp"
#include "agent/cli/options/help_groups.hpp"
#include "agent/cli/options/submission.hpp"
#include "agent/cli/render/job_table.hpp"
#include "agent/queue/local/submission_encoding.hpp"
#include "platform/console.hpp"

namespace stoker::cli {
namespace {

Result<int> submit(const Arguments& arguments) {
  if (arguments.has("--follow") && arguments.has("--json")) {
    return input_error("--follow and --json cannot be used together", "Leave one out.");
  }
  EventLoop loop;
  STOKER_LET(submissions, submissions_of(arguments, loop, {}, true));
  auto& submission = submissions.front();
  submission.holds_on_failure = arguments.has("--hold-on-failure");
  STOKER_LET(daemon, DaemonClient::connect(arguments, loop));
  STOKER_LET(draining, daemon.is_draining());
  if (draining)
    platform::write_error("The daemon is draining. The run will wait for its next start.\n");
  if (arguments.has("--follow")) {
    Screen screen(arguments, false);
    STOKER_LET(run, daemon.submit_and_follow(queue::encode(submission), screen));
    return print(closing_words({run}), exit_code_for(run.conclusion.value_or(Conclusion::failure)));
  }
  STOKER_LET(reply, daemon.post("/v1/runs", queue::encode(submission)));
  if (arguments.has("--json")) return print_json(reply);
  STOKER_LET(run, read_run(reply));
  return print(job_table(run.jobs));
}

}  // namespace

Command submit_command() {
  auto options = submission_options();
  options.push_back({.flag = "--follow",
                     .help = "Print the logs, and exit as \"stoker run\" would",
                     .short_flag = "-f"});
  options.push_back({"--hold-on-failure", "", "Wait at a step that fails, for \"stoker shell\""});
  options.insert(options.end(), {Screen::option(), directory_option(), json_option()});
  return {.name = "submit",
          .summary = "Queue a workflow with the daemon",
          .operand = "FILE",
          .options = in_help_groups(std::move(options)),
          .run = submit,
          .examples =
              "  stoker submit .github/workflows/ci.yml\n"
              "  stoker submit .github/workflows/ci.yml --job test --follow\n"};
}

}  // namespace stoker::cli
