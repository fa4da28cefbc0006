#include "agent/queue/gitea/task_state.hpp"

#include <set>

#include "agent/job/encoding.hpp"
#include "agent/queue/registration_folders.hpp"
#include "agent/wire/wire.hpp"
#include "platform/files.hpp"

namespace stoker::queue::gitea {
namespace {

Result<TaskState> state_in(const Value& record, std::string id) {
  TaskState saved{.id = std::move(id),
                  .task = record["task"],
                  .takes_summaries = record["takes_summaries"].truthy(),
                  .has_called_workflows = record["called"].truthy(),
                  .call_error = record["call_error"].to_string(),
                  .begun = record["begun"].to_string()};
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

}  // namespace

Object record_of(const TaskState& saved) {
  Array called;
  for (const auto& file : saved.called)
    called.emplace_back(
        Object{{"reference", file.reference}, {"commit", file.commit}, {"text", file.text}});
  Object results;
  for (const auto& [key, result] : saved.results) results.set(key, encode(result));
  return {{"task", saved.task},
          {"takes_summaries", saved.takes_summaries},
          {"called", saved.has_called_workflows ? Value(std::move(called)) : Value()},
          {"call_error", saved.call_error},
          {"results", std::move(results)},
          {"begun", saved.begun}};
}

remote::StateFile state_file_of(const TaskState& saved, const Path& folder) {
  return remote::StateFile(task_state_folder(folder) / concat(saved.id, ".json"));
}

Result<std::vector<TaskState>> load_task_states(const Path& folder) {
  std::vector<TaskState> states;
  if (!platform::path_exists(task_state_folder(folder))) return states;
  STOKER_LET(entries, platform::list_directory(task_state_folder(folder)));
  std::set<Path> files;
  for (const auto& entry : entries) {
    const auto drafted = entry.parent_path() / entry.stem();
    files.insert(entry == platform::draft_of(drafted) ? drafted : entry);
  }
  for (const auto& file : files) {
    const auto keep = [&](const Value& record) -> Result<> {
      STOKER_LET(saved, state_in(record, file.stem().string()));
      states.push_back(std::move(saved));
      return success();
    };
    STOKER_TRY(remote::StateFile(file).load("task", keep));
  }
  return states;
}

}  // namespace stoker::queue::gitea
