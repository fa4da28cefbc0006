#include "agent/cli/daemon_client.hpp"
#include "agent/cli/job_table.hpp"
#include "agent/cli/submission.hpp"
#include "agent/queue/local/submission_encoding.hpp"

namespace stoker::cli {
namespace {

// A job's end is what brings the next ones in, so asking again after each is enough.
Result<int> follow(DaemonClient& daemon, queue::RunRecord run) {
  for (std::size_t shown = 0; shown < run.jobs.size(); ++shown) {
    STOKER_TRY(daemon.print_log(run.jobs[shown].number, true));
    STOKER_LET(reply, daemon.get(concat("/v1/runs/", run.number)));
    STOKER_LET(latest, read_run(reply));
    run = std::move(latest);
  }
  return print("\n" + job_table(run.jobs),
               exit_code_for(run.conclusion.value_or(Conclusion::failure)));
}

Result<int> submit(const Arguments& arguments) {
  if (arguments.has("--follow") && arguments.has("--json")) {
    return input_error("--follow and --json cannot be used together", "Leave one out.");
  }
  EventLoop loop;
  STOKER_LET(submission, submission_of(arguments, loop));
  STOKER_LET(daemon, DaemonClient::connect(arguments, loop));
  STOKER_LET(reply, daemon.post("/v1/runs", queue::encode(submission)));
  if (arguments.has("--json")) return print_json(reply);
  STOKER_LET(run, read_run(reply));
  return arguments.has("--follow") ? follow(daemon, std::move(run)) : print(job_table(run.jobs));
}

}  // namespace

Command submit_command() {
  auto options = submission_options();
  options.push_back({.flag = "--follow",
                     .help = "Print the logs, and exit as \"stoker run\" would",
                     .short_flag = "-f"});
  options.insert(options.end(), {directory_option(), json_option()});
  return {"submit", "Queue a workflow with the daemon", "FILE", std::move(options), submit};
}

}  // namespace stoker::cli
