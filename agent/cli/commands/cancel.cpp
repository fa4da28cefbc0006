#include "agent/cli/daemon_client.hpp"

namespace stoker::cli {
namespace {

Result<int> cancel(const Arguments& arguments) {
  STOKER_LET(number, job_number_of(arguments));
  EventLoop loop;
  STOKER_LET(daemon, DaemonClient::connect(arguments, loop));
  STOKER_LET(reply, daemon.post(concat("/v1/jobs/", number, "/cancel",
                                       arguments.has("--force") ? "?force=true" : "")));
  if (arguments.has("--json")) return print_json(reply);
  STOKER_LET(job, read_job(reply));
  if (!job.result) return print(concat("Job ", number, " is being cancelled.\n"));
  if (job.result->conclusion == Conclusion::cancelled)
    return print(concat("Job ", number, " is cancelled.\n"));
  return print(
      concat("Job ", number, " had already ended: ", name_of(job.result->conclusion), ".\n"));
}

}  // namespace

Command cancel_command() {
  return {"cancel",
          "Cancel a queued or running job",
          "JOB",
          {{"--force", "", "Also end its always() and post steps; a second time, kill its worker"},
           directory_option(),
           json_option()},
          cancel};
}

}  // namespace stoker::cli
