#include "agent/cli/daemon_client.hpp"
#include "agent/cli/render/table.hpp"
#include "platform/console.hpp"

namespace stoker::cli {
namespace {

Result<int> show_log(const Arguments& arguments) {
  STOKER_LET(number, job_number_of(arguments));
  EventLoop loop;
  STOKER_LET(daemon, DaemonClient::connect(arguments, loop));
  STOKER_LET(reply, daemon.get(concat("/v1/jobs/", number)));
  STOKER_LET(job, read_job(reply));
  if (job.started_at.empty()) {
    const auto why = job.result ? concat("never ran. ", printable(job.result->reason))
                                : concat("is still ", name_of(job.state), ".");
    platform::write_error(concat("Job ", number, " ", why, "\n"));
  }
  Screen screen(arguments, false);
  STOKER_TRY(daemon.print_log(job, arguments.has("--follow"), screen));
  return kExitSuccess;
}

}  // namespace

Command logs_command() {
  return {"logs",
          "Print a job's log",
          "JOB",
          {{.flag = "--follow", .help = "Go on until the job has ended", .short_flag = "-f"},
           Screen::option(),
           directory_option()},
          show_log};
}

}  // namespace stoker::cli
