#include "agent/queue/gitea/task_note.hpp"

#include "agent/job/encoding.hpp"
#include "agent/queue/registration_folders.hpp"
#include "agent/wire/wire.hpp"
#include "common/log.hpp"
#include "platform/files.hpp"
#include "platform/secrets.hpp"

namespace stoker::queue::gitea {
namespace {

constexpr int kFormat = 1;
constexpr std::size_t kLargestNote = std::size_t{256} * 1024 * 1024;
constexpr std::string_view kExtension = ".json";

Path file_of(const TaskNote& note, const Path& folder) {
  return task_notes(folder) / concat(note.id, kExtension);
}

Result<TaskNote> note_in(const Value& record, std::string id) {
  TaskNote note{.id = std::move(id),
                .task = record["task"],
                .has_called_workflows = record["called"].truthy(),
                .call_error = record["call_error"].to_string()};
  if (wire::integer(note.task["id"]) == 0) return input_error("it lacks the task");
  for (const auto& file : record["called"].items())
    note.called.push_back(
        {file["reference"].to_string(), file["commit"].to_string(), file["text"].to_string()});
  for (const auto& [key, encoded] : record["results"].members()) {
    STOKER_LET(result, decode_job_result(encoded.to_string()));
    note.results[key] = std::move(result);
  }
  return note;
}

Result<> settle_drafts(const Path& folder) {
  STOKER_LET(files, platform::list_directory(folder));
  for (const auto& file : files) {
    const auto note = folder / file.stem();
    if (file == platform::draft_of(note)) STOKER_TRY(platform::settle_draft(note));
  }
  return success();
}

}  // namespace

Result<> store(const TaskNote& note, const Path& folder) {
  Array called;
  for (const auto& file : note.called)
    called.emplace_back(
        Object{{"reference", file.reference}, {"commit", file.commit}, {"text", file.text}});
  Object results;
  for (const auto& [key, result] : note.results) results.set(key, encode(result));
  const Object record{{"format", double{kFormat}},
                      {"task", note.task},
                      {"called", note.has_called_workflows ? Value(std::move(called)) : Value()},
                      {"call_error", note.call_error},
                      {"results", std::move(results)}};
  STOKER_LET(sealed, platform::seal_secret(wire::write(record)));
  STOKER_TRY(platform::make_private_directory(task_notes(folder)));
  return platform::replace_private_file(file_of(note, folder), sealed,
                                        platform::Durability::synced);
}

Result<> erase(const TaskNote& note, const Path& folder) {
  return platform::remove_tree(file_of(note, folder));
}

Result<std::vector<TaskNote>> load_task_notes(const Path& folder) {
  std::vector<TaskNote> notes;
  if (!platform::path_exists(task_notes(folder))) return notes;
  STOKER_TRY(settle_drafts(task_notes(folder)));
  STOKER_LET(files, platform::list_directory(task_notes(folder)));
  for (const auto& file : files) {
    STOKER_LET(sealed, platform::read_file(file, kLargestNote));
    const auto text = platform::unseal_secret(sealed);
    const auto record = text ? wire::read(*text) : text.error();
    if (record && wire::integer((*record)["format"]) > kFormat) {
      return machine_error(concat("cannot use ", file.string()),
                           "A newer stoker wrote it. Use that version.");
    }
    auto note = record ? note_in(*record, file.stem().string()) : record.error();
    if (note) {
      notes.push_back(std::move(*note));
    } else {
      log::error(
          note.error().during(concat("Cannot resume the task in ", file.string())).one_line());
      STOKER_TRY(platform::remove_tree(file));
    }
  }
  return notes;
}

}  // namespace stoker::queue::gitea
