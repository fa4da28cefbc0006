#pragma once

#include "agent/executor/container/engine/engine_client.hpp"
#include "agent/executor/log.hpp"
#include "agent/expression/value.hpp"

namespace stoker::executor::containers {

// Makes one list of words and lists of words. A braced list does not compile inside co_await.
template <class... Parts>
Strings words(const Parts&... parts) {
  Strings all;
  const auto add = [&](const auto& part) {
    if constexpr (std::is_same_v<decltype(part), const Strings&>) {
      all.insert(all.end(), part.begin(), part.end());
    } else {
      all.emplace_back(part);
    }
  };
  (add(parts), ...);
  return all;
}

// Docker or Podman, through its command line.
class Engine {
 public:
  struct Call {
    Strings arguments;
    Environment variables;                     // For the client, on top of the runner's.
    Duration limit = std::chrono::minutes(5);  // 0 for none.
    StopToken* stop = nullptr;
    Log* log = nullptr;  // If given, it shows all the output.
  };

  // The first that answers, of `wanted` or else of both.
  static Task<Result<Engine>> find(EventLoop& loop, EngineClient& client, std::string wanted);

  [[nodiscard]] EventLoop& loop() const { return *loop_; }
  [[nodiscard]] EngineClient& client() const { return *client_; }
  [[nodiscard]] const Path& program() const { return program_; }
  [[nodiscard]] bool is_podman() const { return is_podman_; }

  // Both give standard output, trimmed. An error has the engine's own words.
  Task<Result<std::string>> perform(const Call& call) const;
  Task<Result<std::string>> ask(Strings arguments) const;
  // `kind` is "container", "image" or "network".
  Task<Result<Value>> inspect(std::string kind, std::string name) const;
  // Where the engine listens, such as "unix:///run/docker.sock".
  Task<Result<std::string>> address() const;

 private:
  Engine(EventLoop& event_loop, EngineClient& engine_client, Path file)
      : loop_(&event_loop), client_(&engine_client), program_(std::move(file)) {}

  EventLoop* loop_;
  EngineClient* client_;
  Path program_;
  bool is_podman_ = false;
};

// For a call that starts a container. Podman then starts helpers that other jobs share, such as its
// name server, and those must not count as this job's orphans.
inline Environment without_tracking() {
  Environment variables;
  variables.set(kTrackingVariable, "");
  return variables;
}

}  // namespace stoker::executor::containers
