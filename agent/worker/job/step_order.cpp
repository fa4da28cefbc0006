#include "agent/worker/job/step_order.hpp"

#include <set>

#include "agent/job/json_fields.hpp"

namespace stoker::worker {

NLOHMANN_JSON_SERIALIZE_ENUM(Phase, {{Phase::set_up, "set_up"},
                                     {Phase::started_hook, "started_hook"},
                                     {Phase::preparation, "preparation"},
                                     {Phase::stage, "stage"},
                                     {Phase::background_end, "background_end"},
                                     {Phase::post, "post"},
                                     {Phase::recovery, "recovery"},
                                     {Phase::container_removal, "container_removal"},
                                     {Phase::completed_hook, "completed_hook"},
                                     {Phase::completion, "completion"}})
STOKER_JSON_FIELDS(Turn, phase, number, stage, is_admitted)
STOKER_JSON_FIELDS(EndedTurn, turn, conclusion, left_post_stage, has_containers)
STOKER_JSON_FIELDS(Progress, has_started_hook, has_completed_hook, needs_preparation, stages, ended)

namespace {

bool admits_more(const EndedTurn& last) {
  if (last.turn.phase == Phase::started_hook) return last.conclusion != Conclusion::failure;
  if (last.turn.phase == Phase::preparation) return last.conclusion == Conclusion::success;
  return last.turn.is_admitted && last.turn.phase != Phase::recovery;
}

// With N steps up to the last main one, post steps are numbered 2N, 2N-1 and so on in the order of
// the steps that they follow from, as under the official runner. They run the other way round.
std::optional<Turn> next_post_turn(const Progress& progress) {
  std::set<std::size_t> stages;
  int last_main = 0;
  std::size_t done = 0;
  for (const auto& ended : progress.ended) {
    stages.insert(ended.left_post_stage.begin(), ended.left_post_stage.end());
    if (ended.turn.phase == Phase::background_end) last_main = ended.turn.number;
    if (ended.turn.phase == Phase::post) ++done;
  }
  std::set<std::size_t> steps;
  std::vector<std::size_t> firsts;
  for (const auto stage : stages) {
    if (steps.insert(progress.stages.at(stage)).second) firsts.push_back(stage);
  }
  if (done >= firsts.size()) return std::nullopt;
  const auto place = firsts.size() - 1 - done;
  return Turn{Phase::post, 2 * last_main - static_cast<int>(place), firsts[place]};
}

// The turn of that phase, if one is due after the last.
std::optional<Turn> turn_in(Phase phase, const Progress& progress) {
  const auto& last = progress.ended.back();
  const bool is_new = phase != last.turn.phase;
  Turn turn{phase, last.turn.number + 1, 0, admits_more(last)};
  bool is_due = is_new;
  switch (phase) {
    case Phase::set_up:
    case Phase::recovery: return std::nullopt;
    case Phase::started_hook: is_due = is_new && progress.has_started_hook; break;
    case Phase::preparation: is_due = is_new && progress.needs_preparation; break;
    case Phase::stage:
      turn.stage = is_new ? 0 : last.turn.stage + 1;
      is_due = turn.stage < progress.stages.size();
      break;
    case Phase::background_end: turn.number = last.turn.number; break;
    case Phase::post: return next_post_turn(progress);
    case Phase::container_removal: is_due = is_new && last.has_containers; break;
    case Phase::completed_hook: is_due = is_new && progress.has_completed_hook; break;
    case Phase::completion: break;
  }
  return is_due ? std::optional(turn) : std::nullopt;
}

}  // namespace

std::optional<Turn> next_turn(const Progress& progress) {
  if (progress.ended.empty()) return Turn();
  const auto& last = progress.ended.back();
  if (last.turn.phase == Phase::set_up && last.conclusion != Conclusion::success)
    return std::nullopt;
  for (auto phase = static_cast<int>(last.turn.phase); phase <= static_cast<int>(Phase::completion);
       ++phase) {
    if (const auto turn = turn_in(static_cast<Phase>(phase), progress)) return turn;
  }
  return std::nullopt;
}

void take_back(Progress& progress) {
  if (!progress.ended.empty()) progress.ended.pop_back();
}

std::vector<Turn> foreseen_turns(Progress progress) {
  std::vector<Turn> turns;
  for (auto turn = next_turn(progress); turn && turn->phase < Phase::background_end;
       turn = next_turn(progress)) {
    turns.push_back(*turn);
    progress.ended.push_back({*turn});
  }
  return turns;
}

std::string encode(const Progress& progress) {
  return dump_json(Json(progress));
}

Result<Progress> decode_progress(std::string_view text) {
  STOKER_LET(json, parse_json(text));
  try {
    return json.get<Progress>();
  } catch (const Json::exception& fault) {
    return internal_error(concat("A job's progress cannot be read: ", fault.what()));
  }
}

}  // namespace stoker::worker
