#include "agent/queue/gitea/payload.hpp"

#include <algorithm>
#include <cmath>

#include "agent/expression/json_text.hpp"
#include "common/crypto/crypto.hpp"
#include "common/text/unicode.hpp"
#include "common/yaml.hpp"

namespace stoker::queue::gitea {
namespace {

using yaml::Kind;
using yaml::Node;

const Node& member(const Node& mapping, std::string_view key) {
  static const Node kNone;
  const auto found = std::ranges::find(
      mapping.entries, key,
      [](const yaml::Entry& entry) -> std::string_view { return entry.key.text; });
  return found == mapping.entries.end() ? kNone : found->value;
}

// YAML takes fewer characters as they are than JSON does.
std::string in_quotes(std::string_view text) {
  const auto json = expression::escape_for_json(text);
  std::string out = "\"";
  for (std::string_view rest = json; !rest.empty();) {
    const char32_t c = take_character(rest).value_or(kReplacementCharacter);
    if ((c >= 0x7F && c < 0xA0) || c == 0xFEFF || c == 0xFFFE || c == 0xFFFF) {
      out += concat("\\u", to_hex(std::string{static_cast<char>(c >> 8), static_cast<char>(c)}));
    } else {
      append_utf8(out, c);
    }
  }
  return out + '"';
}

std::string list_of(const Strings& items) {
  return concat("[", join(items, ", "), "]");
}

// Both take and give YAML in flow style.
std::string mapping_of(const StringMap& entries) {
  Strings pairs;
  for (const auto& [key, value] : entries) pairs.push_back(concat(in_quotes(key), ": ", value));
  return concat("{", join(pairs, ", "), "}");
}

std::string written(const Node& node) {
  if (node.kind == Kind::null) return "null";
  if (node.is_scalar()) return node.kind == Kind::string ? in_quotes(node.text) : node.text;
  Strings items;
  for (const auto& item : node.items) items.push_back(written(item));
  StringMap entries(KeyCase::exact);
  for (const auto& entry : node.entries) entries.set(entry.key.text, written(entry.value));
  return node.kind == Kind::sequence ? list_of(items) : mapping_of(entries);
}

// The server makes text of some numbers and booleans.
std::string retyped(std::string_view key, const Node& node) {
  if (node.kind != Kind::string || node.text.empty()) return written(node);
  const bool is_number = key == "timeout-minutes" || key == "max-parallel";
  const bool is_switch = key == "continue-on-error" || key == "fail-fast";
  const auto text = to_lower(trim(node.text));
  if (is_switch && (text == "true" || text == "false")) return text;
  if (is_number && std::isfinite(parse_number(text))) return Value(parse_number(text)).to_string();
  return written(node);
}

// Those of `keys`, or all if that is empty. The server writes some that the workflow did not have,
// without a value.
StringMap entries_of(const Node& mapping, std::string_view keys = {}) {
  StringMap entries(KeyCase::exact);
  for (const auto& [key, value] : mapping.entries) {
    const bool is_wanted =
        keys.empty() || contains(concat(" ", keys, " "), concat(" ", key.text, " "));
    if (is_wanted && value.kind != Kind::null) entries.set(key.text, retyped(key.text, value));
  }
  return entries;
}

std::string job_from(const Node& job, const Strings& needs) {
  const bool calls = member(job, "uses").kind != Kind::null;
  auto entries = entries_of(job, calls ? "name if uses with secrets"
                                       : "name if runs-on timeout-minutes container services env "
                                         "defaults outputs");
  if (const auto strategy = entries_of(member(job, "strategy")); !strategy.empty()) {
    entries.set("strategy", mapping_of(strategy));
    // The name has the matrix's values in it, and the planner would add them again.
    if (strategy.contains("matrix")) entries.erase("name");
  }
  if (!needs.empty()) entries.set("needs", list_of(needs));
  if (calls) return mapping_of(entries);
  if (!entries.contains("runs-on")) entries.set("runs-on", "[]");
  Strings steps;
  for (const auto& step : member(job, "steps").items) steps.push_back(mapping_of(entries_of(step)));
  entries.set("steps", list_of(steps));
  return mapping_of(entries);
}

// The server has applied the filters, and knows events that GitHub does not. All that still matters
// is the type and the default of each input, since it sends them as text.
std::string trigger_from(const Node& on, const Value& task, StringMap& inputs) {
  const auto& context = task["context"];
  const auto event = context["event_name"].to_string();
  if (event != "workflow_dispatch" && event != "workflow_call") return "push";
  // Forgejo passes a call's inputs as their defaults. Those in its event are the whole run's.
  const bool are_in_event = event == "workflow_dispatch" || !is_from_forgejo(task);
  StringMap declared;
  for (const auto& [name, input] : member(member(on, event), "inputs").entries) {
    auto entries = entries_of(input, "default");
    const auto& type = member(input, "type").text;
    entries.set("type", type == "boolean" || type == "number" ? type : "string");
    declared.set(name.text, mapping_of(entries));
    const auto* given = context["event"]["inputs"].members().find(name.text);
    if (given != nullptr && are_in_event) inputs.set(name.text, given->to_string());
  }
  return mapping_of({{event, mapping_of({{"inputs", mapping_of(declared)}})}});
}

// A job and one that it needs may come from different workflows, and have the same id. The planner
// also takes "ID/..." and "ID#..." for parts of the job.
std::string id_apart_from(const Strings& needs, std::string id) {
  const auto clashes = [&](std::string_view need) {
    return equals_ignoring_case(need.substr(0, id.size()), id) &&
           (need.size() == id.size() || need[id.size()] == '/' || need[id.size()] == '#');
  };
  while (std::ranges::any_of(needs, clashes)) id += '_';
  return id;
}

}  // namespace

bool is_from_forgejo(const Value& task) {
  return std::ranges::any_of(task["context"].members(),
                             [](const auto& entry) { return entry.first.starts_with("forgejo_"); });
}

Result<Payload> read_payload(const Value& task) {
  const auto text = from_base64(task["workflowPayload"].to_string());
  if (!text) return server_error("its workflow is not base64");
  STOKER_LET(root, yaml::parse(to_valid_utf8(*text)));
  const auto& sent = member(root, "jobs").entries;
  if (sent.size() != 1)
    return server_error(concat("its workflow has ", sent.size(), " jobs, not one"));
  const auto& job = sent.front();
  Payload payload{.job_id = job.key.text,
                  .planned_id = id_apart_from(task["needs"].members().keys(), job.key.text),
                  .step_count = member(job.value, "steps").items.size()};

  StringMap jobs;
  Strings needs;
  for (const auto& id : task["needs"].members().keys()) {
    jobs.set(id, "{runs-on: [], steps: [{run: ''}]}");
    needs.push_back(in_quotes(id));
  }
  jobs.set(payload.planned_id, job_from(job.value, needs));
  auto workflow = entries_of(root, "env defaults");
  workflow.set("on", trigger_from(member(root, "on"), task, payload.inputs));
  workflow.set("jobs", mapping_of(jobs));
  payload.workflow = mapping_of(workflow);
  return payload;
}

}  // namespace stoker::queue::gitea
