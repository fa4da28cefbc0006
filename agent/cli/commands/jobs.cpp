#include "agent/cli/daemon_client.hpp"
#include "agent/cli/render/job_table.hpp"

namespace stoker::cli {
namespace {

Result<int> list_steps(const Arguments& arguments) {
  STOKER_LET(number, job_number_of(arguments));
  EventLoop loop;
  STOKER_LET(daemon, DaemonClient::connect(arguments, loop));
  STOKER_LET(reply, daemon.get(concat("/v1/jobs/", number, "/steps")));
  if (arguments.has("--json")) return print_json(reply);
  STOKER_LET(steps, read_steps(reply));
  return print(step_table(steps));
}

Result<int> list_jobs(const Arguments& arguments) {
  if (!arguments.operands.empty()) return list_steps(arguments);
  std::string target = "/v1/jobs";
  if (arguments.has("--limit")) {
    const auto limit = parse_integer(arguments.value("--limit")).value_or(-1);
    if (limit < 0)
      return input_error(concat("--limit cannot be \"", arguments.value("--limit"), '"'),
                         "Write a whole number.");
    target += concat("?limit=", limit);
  }
  EventLoop loop;
  STOKER_LET(daemon, DaemonClient::connect(arguments, loop));
  STOKER_LET(reply, daemon.get(target));
  if (arguments.has("--json")) return print_json(reply);
  STOKER_LET(jobs, read_jobs(reply));
  return print(job_table(jobs));
}

}  // namespace

Command jobs_command() {
  return {
      "jobs",
      "List the daemon's jobs, or one job's steps",
      "[JOB]",
      {{"--limit", "N", "How many of the latest, besides all that have not ended (default: 50)"},
       directory_option(),
       json_option()},
      list_jobs};
}

}  // namespace stoker::cli
