#include "agent/executor/container/joined_streams.hpp"

#include "platform/stream_joiner.hpp"

namespace stoker::executor::containers {

// Every container that runs steps has that folder, whoever its user is.
Result<Strings> stream_joiner(const Places& places, const PathMap& paths) {
  const auto file = places.command_files() / "join_streams";
  STOKER_LET(can_run, platform::provide_stream_joiner(file));
  return can_run ? Strings{paths.inside(file.string())} : Strings();
}

Task<Result<>> join_streams(Spec& spec, const Engine& engine, const Places& places,
                            const PathMap& paths) {
  STOKER_CO_LET(joiner, stream_joiner(places, paths));
  if (joiner.empty()) co_return success();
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
