#pragma once

#include "agent/worker/step/running_step.hpp"
#include "platform/process.hpp"

namespace stoker::worker::containers {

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
    StringMap variables;                       // For the client, on top of the runner's.
    Duration limit = std::chrono::minutes(5);  // 0 for none.
    RunningStep* step = nullptr;               // If given, the call ends when that must.
    StepLog* log = nullptr;                    // If given, it shows all the output.
  };

  // The first that answers, of `wanted` or else of both.
  static Task<Result<Engine>> find(RunningJob& job, std::string wanted);

  [[nodiscard]] const Path& program() const { return program_; }
  [[nodiscard]] bool is_podman() const { return is_podman_; }

  // Both give standard output, trimmed. An error has the engine's own words.
  Task<Result<std::string>> perform(const Call& call) const;
  Task<Result<std::string>> ask(Strings arguments) const;
  // `kind` is "container", "image" or "network".
  Task<Result<Value>> inspect(std::string kind, std::string name) const;
  // Where the engine listens, such as "unix:///run/docker.sock".
  Task<Result<std::string>> address() const;

  // For a client that a step supervises itself.
  [[nodiscard]] platform::Command command(Strings arguments, const StringMap& variables) const;

 private:
  Engine(RunningJob& job, Path program) : job_(&job), program_(std::move(program)) {}

  RunningJob* job_;
  Path program_;
  bool is_podman_ = false;
};

// For a call that starts a container. Podman then starts helpers that other jobs share, such as its
// name server, and those must not count as this job's orphans.
inline StringMap without_tracking() {
  return {{std::string(kTrackingVariable), ""}};
}

}  // namespace stoker::worker::containers
