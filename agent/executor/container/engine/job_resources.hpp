#pragma once

#include "agent/executor/container/engine/engine.hpp"
#include "platform/files.hpp"

namespace stoker::executor::containers {

// All that a job has in the engine. Each thing carries the job's tracking id, as a label or in its
// name, so that another process can remove it too. A private folder in Places::records
// says that there is something to remove, and names the engine.
class JobResources {
 public:
  JobResources(const Path& records, std::string tracking_id);

  // Those of earlier jobs whose engine failed them.
  static std::vector<JobResources> abandoned_in(const std::vector<Path>& parents);

  // Before anything is made.
  [[nodiscard]] Result<> record(const Engine& engine) const;
  [[nodiscard]] bool is_recorded() const;
  Task<Result<Engine>> recorded_engine(EventLoop& loop, EngineClient& client) const;
  // Its time of change is when the job's containers began, and its owner is the runner.
  [[nodiscard]] Path record_file() const { return folder_ / "engine"; }

  [[nodiscard]] std::string label_option() const;
  // For a container, network or volume.
  [[nodiscard]] std::string name_for(std::string_view role) const;
  [[nodiscard]] std::string new_image_name() const;
  // For a file or folder that no container sees.
  [[nodiscard]] Path new_private_path() const;

  Task<Result<>> remove_containers(const Engine& engine, Log& log) const;
  // Removes the containers, networks, volumes and images. It goes on after a failure.
  Task<Result<>> remove_from(const Engine& engine, Log& log) const;
  // Ends the record: for good, or so that abandoned_in() finds it.
  [[nodiscard]] Result<> forget() const;
  [[nodiscard]] Result<> abandon() const;

 private:
  [[nodiscard]] std::string filter_option() const;

  std::string id_;
  Path folder_;
};

// Kills it, and removes it with its anonymous volumes.
Task<Result<std::string>> remove_container(const Engine& engine, const std::string& name);

}  // namespace stoker::executor::containers
