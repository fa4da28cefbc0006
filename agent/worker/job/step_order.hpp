#pragma once

#include <vector>

#include "agent/job/result.hpp"
#include "common/result.hpp"

namespace stoker::worker {

// In the order in which they come.
enum class Phase : std::uint8_t {
  set_up,
  started_hook,
  preparation,     // The executor's, such as starting containers.
  stage,           // A pre or main one.
  background_end,  // It has no log, and so no number of its own.
  post,
  recovery,  // In place of all the above, after a worker has died.
  container_removal,
  completed_hook,
  completion,
};

// One thing for a job to do.
struct Turn {
  Phase phase = Phase::set_up;
  int number = 1;  // Of its step in the journal.
  // An index into Progress::stages. For post stages, that of the first to leave one.
  std::size_t stage = 0;
  // False once the operator's hook has objected or the containers have not started. Then not even
  // an always() step may run.
  bool is_admitted = true;

  bool operator==(const Turn&) const = default;
};

struct EndedTurn {
  Turn turn;
  Conclusion conclusion = Conclusion::success;
  std::vector<std::size_t> left_post_stage;  // The stages that did so in this turn.
  bool has_containers = false;               // By its end.
};

// All that decides what a job does next.
struct Progress {
  bool has_started_hook = false;
  bool has_completed_hook = false;
  // Both are known once the job is set up.
  bool needs_preparation = false;
  std::vector<std::size_t> stages;  // The pre stages and then the main ones: the step of each.
  std::vector<EndedTurn> ended;
};

// Nothing once the job is over.
std::optional<Turn> next_turn(const Progress& progress);
// Makes the last turn the next one again.
void take_back(Progress& progress);
// Those that are yet to come before the post stages, if all goes well.
std::vector<Turn> foreseen_turns(Progress progress);

std::string encode(const Progress& progress);
Result<Progress> decode_progress(std::string_view text);

}  // namespace stoker::worker
