#include "agent/journal/event.hpp"

#include <algorithm>
#include <array>

#include "agent/job/json_fields.hpp"

namespace stoker::journal {

namespace {

// In the order of StepKind.
constexpr std::array<std::string_view, 7> kKinds{
    "", "workflow", "set_up", "job_started_hook", "job_completed_hook", "recovery", "other"};

}  // namespace

static void to_json(Json& json, StepKind kind) {
  json = kKinds.at(static_cast<std::size_t>(kind));
}

static void from_json(const Json& json, StepKind& kind) {
  const auto found = std::ranges::find(kKinds, json.get<std::string>());
  kind = found == kKinds.end() ? StepKind::other : static_cast<StepKind>(found - kKinds.begin());
}

STOKER_JSON_FIELDS(StepPlanned, step, name, key, is_background)
STOKER_JSON_FIELDS(StepResumed, step)
STOKER_JSON_FIELDS(StepBegan, step, name, kind)
STOKER_JSON_FIELDS(StepEnded, step, name, conclusion, usage)
STOKER_JSON_FIELDS(Annotated, step, annotation)
STOKER_JSON_FIELDS(Summarized, step, markdown)
STOKER_JSON_FIELDS(StepHeld, step, name, limit, port, key)
STOKER_JSON_FIELDS(StepReleased, step, uncounted)
STOKER_JSON_FIELDS(JobEnded, result)

namespace {

// In the order of Happening's alternatives.
constexpr std::array<std::string_view, std::variant_size_v<Happening>> kTypes{
    "step_began",   "step_ended",   "annotation", "summary",      "job_ended",
    "step_planned", "step_resumed", "step_held",  "step_released"};

template <std::size_t kIndex = 0>
std::optional<Happening> happening_in(const Json& json) {
  if constexpr (kIndex < kTypes.size()) {
    if (json.at("type").get<std::string>() != kTypes[kIndex]) return happening_in<kIndex + 1>(json);
    return json.get<std::variant_alternative_t<kIndex, Happening>>();
  } else {
    return std::nullopt;
  }
}

}  // namespace

std::string encode(const Event& event) {
  auto json = std::visit([](const auto& what) { return Json(what); }, event.what);
  json["type"] = kTypes.at(event.what.index());
  json["time"] = event.time;
  json["log_offset"] = event.log_offset;
  return dump_json(json);
}

std::optional<Event> decode_event(std::string_view line) {
  const auto json = parse_json(line);
  if (!json) return std::nullopt;
  try {
    auto what = happening_in(*json);
    if (!what) return std::nullopt;
    return Event{json->at("time").get<std::string>(), json->at("log_offset").get<std::uint64_t>(),
                 std::move(*what)};
  } catch (const Json::exception&) {
    return std::nullopt;
  }
}

}  // namespace stoker::journal
