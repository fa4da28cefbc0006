#include "agent/cli/hold/held_job.hpp"

#include <algorithm>
#include <iterator>
#include <vector>

#include "agent/cli/daemon_client.hpp"
#include "agent/cli/render/table.hpp"
#include "agent/settings/runner_folder.hpp"
#include "common/json.hpp"

namespace stoker::cli {
namespace {

using HeldJobs = std::vector<journal::HeldJob>;

// Its number, if the name has one.
std::string short_name_of(const journal::HeldJob& job) {
  const auto number = history::number_in_local_id(job.name.substr(0, job.name.find('@')));
  return number ? concat(*number) : job.name;
}

std::string list_of(const HeldJobs& jobs, bool in_full) {
  Strings entries;
  for (const auto& job : jobs) {
    entries.push_back(
        concat(in_full ? job.name : short_name_of(job), " at \"", printable(job.hold.name), '"'));
  }
  return join(entries, ", ");
}

Result<Json> ask_daemon_about(std::int64_t number, const Arguments& arguments, EventLoop& loop) {
  STOKER_LET(daemon, DaemonClient::connect(arguments, loop));
  STOKER_LET(reply, daemon.get(concat("/v1/jobs/", number)));
  return parse_json(reply);
}

Error not_held(const std::string& word, std::string_view why, const HeldJobs& held) {
  return input_error(
      concat("job ", printable(word), " is not held", why.empty() ? "" : ": ", why),
      held.empty() ? "No job is. Give run or submit --hold-on-failure, or see \"stoker jobs\"."
                   : concat("These are held: ", list_of(held, false), "."));
}

}  // namespace

Result<journal::HeldJob> find_held_job(const Arguments& arguments, EventLoop& loop) {
  const auto& word = arguments.operands.front();
  const auto directory = directory_of(arguments);
  STOKER_TRY(daemon::find_daemon(directory));  // It tells one who may not look there what to do.
  STOKER_LET(held, journal::HoldNotes(settings::RunnerFolder(directory).holds()).held_jobs());

  HeldJobs named;
  std::ranges::copy_if(held, std::back_inserter(named), [&](const journal::HeldJob& job) {
    return job.name == word || short_name_of(job) == word;
  });
  if (named.size() == 1) return named.front();
  if (named.size() > 1) {
    return input_error(concat("several runs hold a job ", word),
                       concat("Name one of these: ", list_of(named, true), "."));
  }

  // Only the daemon knows the number of a server's job.
  const auto number = parse_integer(word);
  if (!number) return not_held(word, "", held);
  const auto job = ask_daemon_about(*number, arguments, loop);
  if (!job) return not_held(word, job.error().message, held);
  const auto found = std::ranges::find(held, job->value("folder", ""), &journal::HeldJob::name);
  if (found != held.end()) return *found;
  const auto state = job->value("state", "");
  return not_held(word, state == "held" ? "its hold has just ended" : "it is " + state, held);
}

}  // namespace stoker::cli
