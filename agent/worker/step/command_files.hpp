#pragma once

#include <array>

#include "agent/executor/places.hpp"
#include "agent/worker/output/step_log.hpp"
#include "agent/worker/state/step_effects.hpp"

namespace stoker::worker {

struct CommandFile {
  std::string_view key;  // In the github context.
  std::string_view prefix;
};
inline constexpr std::array kCommandFiles{CommandFile{"path", "add_path_"},
                                          CommandFile{"env", "set_env_"},
                                          CommandFile{"step_summary", "step_summary_"},
                                          CommandFile{"state", "save_state_"},
                                          CommandFile{"output", "set_output_"},
                                          CommandFile{"artifacts", "artifacts_"},
                                          CommandFile{"artifacts_list", "artifacts_list_"}};

// One stage's files behind GITHUB_ENV, GITHUB_PATH, GITHUB_OUTPUT and the like.
class CommandFiles {
 public:
  explicit CommandFiles(const executor::Places& places);

  // For a key of kCommandFiles.
  [[nodiscard]] Path path_of(std::string_view key) const;
  // A name in the job's temporary folder that no other step uses.
  [[nodiscard]] Path script(std::string_view extension) const;

  [[nodiscard]] Result<> create() const;
  // A file that cannot be used fails the step. The others still count.
  void apply(StepEffects& effects, StepLog& log) const;

 private:
  const executor::Places& places_;
  std::string unique_name_;
};

}  // namespace stoker::worker
