#pragma once

#include <optional>

#include "agent/job/work_order.hpp"
#include "platform/path.hpp"

// What a workflow's `container` and `services` ask for, as far as the operator allows it.
namespace stoker::executor::containers {

// Where programs in a container look for the engine.
inline constexpr std::string_view kEngineSocket = "/var/run/docker.sock";

struct Volume {
  enum class Kind : std::uint8_t {
    anonymous,
    of_job,  // Named, shared by the job's containers, and removed with them.
    kept,    // Named, and listed by the operator.
    folder,  // Or a file, of this machine.
    engine_socket,
  };

  Kind kind = Kind::anonymous;
  std::string source;
  std::string target;  // With its mode, as in "/data:ro".
};

struct Login {
  std::string username;
  std::string password;
};

struct Spec {
  std::string id;  // A service's. Empty for any other container.
  std::string image;
  std::string platform;
  Login login;
  StringMap environment{KeyCase::exact};
  std::vector<Volume> volumes;
  Strings options;  // For the engine's `create`.
  bool has_own_network = false;
  std::string entrypoint;
  Strings command;
};

struct Plan {
  std::optional<Spec> job;
  std::vector<Spec> services;
};

struct Permissions {
  const ContainerSettings& settings;
  Path workspace;
  std::vector<Path> own_folders;  // The job may mount what is in these.
};

// Takes the two keys' values. An empty image means no container.
Result<Plan> read_plan(const Value& container, const Value& services, const Permissions& allowed);

// Without any "docker://". Refuses what an engine could take for an option or a file.
Result<std::string> image_named(std::string_view text);

}  // namespace stoker::executor::containers
