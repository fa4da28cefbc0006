#pragma once

#include "agent/fetch/cache/snapshot.hpp"
#include "agent/fetch/tools/environment_file.hpp"
#include "agent/worker/builtin/builtin_step.hpp"

// What the two conda actions share.
namespace stoker::worker {

// An empty name gives an empty one.
Result<fetch::EnvironmentFile> read_environment_file(const BuiltinStep& step,
                                                     const std::string& name);

// Each once, in order, and without the word "nodefaults".
Strings merge_channels(const std::vector<Strings>& lists);
// A folder's packages can change from job to job while the inputs stay the same.
std::string objection_to_channels(const BuiltinStep& step, const StringMap& inputs,
                                  const Strings& given);

// The command by which the real action makes an environment.
struct EnvironmentRequest {
  fetch::SnapshotPlace place;
  Path installation;    // The place's root, unless that could not take the environment.
  Path program;         // conda, mamba or micromamba.
  std::string release;  // Whatever tells one build of it from another.
  // Without the environment's name and file. The second is for one that is there already.
  Strings create;
  Strings update;
  StringMap variables;  // Over the step's.
  Path file;            // If any.
  std::string file_text;
  bool is_file_made_up = false;  // It is there only while the command runs.
  // For messages.
  Strings specs;
  Strings channels;
};

// Runs that command, or puts in place what it left for an earlier job.
Task<Result<>> provide_environment(const BuiltinStep& step, const fetch::Context& context,
                                   const EnvironmentRequest& request);

// Whether the job may keep an environment there. Another that runs beside it may have the name.
Result<bool> claim_place(const fetch::Context& context, const fetch::SnapshotPlace& place);

}  // namespace stoker::worker
