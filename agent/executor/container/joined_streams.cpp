#include "agent/executor/container/joined_streams.hpp"

#include "platform/files.hpp"
#include "platform/stream_joiner.hpp"

namespace stoker::executor::containers {
namespace {

constexpr std::string_view kJoinerName = "join_streams";

}  // namespace

// Every container that runs steps has that folder, whoever its user is.
Result<Strings> stream_joiner(const Places& places, const PathMap& paths) {
  const auto file = places.command_files() / kJoinerName;
  STOKER_LET(can_run, platform::provide_stream_joiner(file));
  return can_run ? Strings{paths.inside(file.string())} : Strings();
}

void warn_of_separate_streams(const Places& places, Log& log) {
  const auto folder = places.command_files();
  log.warning(concat(
      "The container's standard error may overtake its output, and so a secret its add-mask: ",
      platform::path_exists(folder / kJoinerName)
          ? concat("no program can run from ", folder.string(),
                   ". Put the work folder on a file system that is not mounted noexec.")
          : "stoker cannot join the two on this kind of processor."));
}

Task<Result<>> join_streams(Spec& spec, const Engine& engine, const Places& places,
                            const PathMap& paths, Log& log) {
  STOKER_CO_LET(joiner, stream_joiner(places, paths));
  if (joiner.empty()) {
    warn_of_separate_streams(places, log);
    co_return success();
  }
  Strings command;
  if (spec.entrypoint.empty()) {
    STOKER_CO_LET(image, co_await engine.inspect("image", spec.image));
    const auto& usual = image["Config"];
    for (const auto& word : usual["Entrypoint"].items()) command.push_back(word.to_string());
    if (spec.command.empty()) {
      for (const auto& word : usual["Cmd"].items()) command.push_back(word.to_string());
    }
  } else {
    command.push_back(spec.entrypoint);
  }
  command.insert(command.end(), spec.command.begin(), spec.command.end());
  if (command.empty()) co_return success();  // The engine says so.
  spec.entrypoint = joiner.front();
  spec.command = std::move(command);
  co_return success();
}

}  // namespace stoker::executor::containers
