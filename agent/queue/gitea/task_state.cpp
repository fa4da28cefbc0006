#include "agent/queue/gitea/task_state.hpp"

#include "agent/job/encoding.hpp"
#include "agent/queue/registration_folders.hpp"
#include "agent/wire/wire.hpp"
#include "common/log.hpp"
#include "platform/files.hpp"
#include "platform/secrets.hpp"

namespace stoker::queue::gitea {
namespace {

constexpr int kFormat = 1;
constexpr std::size_t kLargestStateFile = std::size_t{256} * 1024 * 1024;
constexpr std::string_view kExtension = ".json";

Path file_of(const TaskState& saved, const Path& folder) {
  return task_states(folder) / concat(saved.id, kExtension);
}

Result<TaskState> state_in(const Value& record, std::string id) {
  TaskState saved{.id = std::move(id),
                  .task = record["task"],
                  .takes_summaries = record["takes_summaries"].truthy(),
                  .has_called_workflows = record["called"].truthy(),
                  .call_error = record["call_error"].to_string()};
  if (wire::integer(saved.task["id"]) == 0) return input_error("it lacks the task");
  for (const auto& file : record["called"].items())
    saved.called.push_back(
        {file["reference"].to_string(), file["commit"].to_string(), file["text"].to_string()});
  for (const auto& [key, encoded] : record["results"].members()) {
    STOKER_LET(result, decode_job_result(encoded.to_string()));
    saved.results[key] = std::move(result);
  }
  return saved;
}

Result<> settle_drafts(const Path& folder) {
  STOKER_LET(files, platform::list_directory(folder));
  for (const auto& file : files) {
    const auto saved = folder / file.stem();
    if (file == platform::draft_of(saved)) STOKER_TRY(platform::settle_draft(saved));
  }
  return success();
}

}  // namespace

Result<> store(const TaskState& saved, const Path& folder) {
  Array called;
  for (const auto& file : saved.called)
    called.emplace_back(
        Object{{"reference", file.reference}, {"commit", file.commit}, {"text", file.text}});
  Object results;
  for (const auto& [key, result] : saved.results) results.set(key, encode(result));
  const Object record{{"format", double{kFormat}},
                      {"task", saved.task},
                      {"takes_summaries", saved.takes_summaries},
                      {"called", saved.has_called_workflows ? Value(std::move(called)) : Value()},
                      {"call_error", saved.call_error},
                      {"results", std::move(results)}};
  STOKER_LET(sealed, platform::seal_secret(wire::write(record)));
  STOKER_TRY(platform::make_private_directory(task_states(folder)));
  return platform::replace_private_file(file_of(saved, folder), sealed,
                                        platform::Durability::synced);
}

Result<> erase(const TaskState& saved, const Path& folder) {
  return platform::remove_tree(file_of(saved, folder));
}

Result<std::vector<TaskState>> load_task_states(const Path& folder) {
  std::vector<TaskState> states;
  if (!platform::path_exists(task_states(folder))) return states;
  STOKER_TRY(settle_drafts(task_states(folder)));
  STOKER_LET(files, platform::list_directory(task_states(folder)));
  for (const auto& file : files) {
    STOKER_LET(sealed, platform::read_file(file, kLargestStateFile));
    const auto text = platform::unseal_secret(sealed);
    const auto record = text ? wire::read(*text) : text.error();
    if (record && wire::integer((*record)["format"]) > kFormat) {
      return machine_error(concat("cannot use ", file.string()),
                           "A newer stoker wrote it. Use that version.");
    }
    auto saved = record ? state_in(*record, file.stem().string()) : record.error();
    if (saved) {
      states.push_back(std::move(*saved));
    } else {
      log::error(
          saved.error().during(concat("Cannot resume the task in ", file.string())).one_line());
      STOKER_TRY(platform::remove_tree(file));
    }
  }
  return states;
}

}  // namespace stoker::queue::gitea
