#include "agent/cli/render/stats_tables.hpp"
#include "agent/cli/replies.hpp"
#include "agent/cli/sources/job_source.hpp"
#include "agent/daemon/api/history_json.hpp"

namespace stoker::cli {
namespace {

Result<int> show_stats(const Arguments& arguments) {
  STOKER_LET(filter, filter_of(arguments, history::kJobsInStats));
  EventLoop loop;
  STOKER_LET(source, open_job_source(arguments, loop));
  STOKER_LET(reply, source->stats(filter));
  if (arguments.has("--json")) return print_json(reply);
  STOKER_LET(stats, daemon::read_stats(reply));
  return print(stats_tables(stats));
}

}  // namespace

Command stats_command() {
  auto options =
      filter_options(concat("How many of the latest jobs (default: ", history::kJobsInStats, ")"));
  options.insert(options.end(), {runs_option(), directory_option(), json_option()});
  return {"stats", "Show what fails, what is slow and what is flaky", "", std::move(options),
          show_stats};
}

}  // namespace stoker::cli
