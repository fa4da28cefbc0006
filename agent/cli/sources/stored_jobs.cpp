#include "agent/cli/sources/stored_jobs.hpp"

#include "agent/daemon/api/api_json.hpp"
#include "agent/daemon/api/history_json.hpp"
#include "agent/history/log_loss.hpp"
#include "common/json.hpp"

namespace stoker::cli {
namespace {

template <class Record>
Result<std::string> as_reply(const Result<Record>& record) {
  if (!record) return record.error();
  return dump_json(daemon::describe(*record));
}

}  // namespace

Result<std::string> StoredJobs::jobs(const history::JobFilter& filter) {
  return as_reply(find(filter));
}

Result<std::string> StoredJobs::job(std::int64_t number) {
  return as_reply(record(number));
}

Result<std::string> StoredJobs::run(std::int64_t number) {
  return as_reply(run_record(number));
}

Result<std::string> StoredJobs::steps(std::int64_t number) {
  STOKER_LET(found, record(number));
  return as_reply(journal::read_transcript(folder_of(found), journal::Summaries::kept));
}

Result<std::string> StoredJobs::last_success(std::int64_t number) {
  STOKER_LET(found, record(number));
  return as_reply(last_success_of(found));
}

Result<std::string> StoredJobs::stats(const history::JobFilter& filter) {
  STOKER_LET(timed, timed_jobs(filter));
  return dump_json(daemon::describe(history::stats_of(timed, filter.limit)));
}

Result<> StoredJobs::read_log(std::int64_t number, bool follow, const LogSink& sink) {
  STOKER_LET(found, record(number));
  const auto folder = folder_of(found);
  journal::Reader reader(folder.log());
  while (true) {
    STOKER_LET(lines, reader.next());
    if (lines.empty()) break;
    STOKER_TRY(sink(lines));
  }
  if (const auto loss = history::loss_in_log(folder, found); !loss.empty())
    STOKER_TRY(sink(history::warning_line(loss)));
  if (!follow || found.result) return success();
  return machine_error(concat("cannot follow job ", number), caveat());
}

}  // namespace stoker::cli
