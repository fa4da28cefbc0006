#include "agent/workflow/steps.hpp"

#include <algorithm>

#include "agent/job/action_reference.hpp"

namespace stoker::workflow {
namespace {

constexpr std::size_t kLongestId = 100;

expression::Vocabulary vocabulary_for(StepsOf owner, bool in_condition) {
  Strings contexts{"github", "inputs", "strategy", "matrix", "steps", "job", "runner", "env"};
  if (owner == StepsOf::job) {
    contexts.insert(contexts.end(), {"needs", "vars"});
    if (!in_condition) contexts.emplace_back("secrets");
  }
  return {.contexts = std::move(contexts), .hash_files = true, .status_functions = in_condition};
}

bool is_id_character(char c) {
  return is_letter(c) || is_digit(c) || c == '_' || c == '-';
}

Result<> refuse_keys(const Template& step, const Strings& keys, std::string_view kind,
                     std::string_view advice) {
  for (const auto& entry : step.entries()) {
    if (std::ranges::find(keys, entry.key.text()) == keys.end()) continue;
    return input_error(
               concat("a step with \"", kind, "\" cannot also have \"", entry.key.text(), '"'),
               std::string(advice))
        .at(entry.key.position);
  }
  return success();
}

Result<> check_kind(const Template& step, StepsOf owner) {
  if (const auto& uses = step["uses"]) {
    if (const auto reference = parse_action_reference(uses.text()); !reference) {
      return reference.error().at(uses.position);
    }
    return refuse_keys(step, {"run", "shell", "working-directory"}, "uses",
                       "Remove it, or start a new step with \"- \".");
  }
  if (!step["run"]) {
    return input_error("the step has nothing to do", "Add \"run\" or \"uses\".").at(step.position);
  }
  if (owner == StepsOf::composite_action && !step["shell"]) {
    return input_error("a step with \"run\" in a composite action lacks the key \"shell\"",
                       "Add \"shell: bash\", for example.")
        .at(step.position);
  }
  return refuse_keys(step, {"with"}, "run", "Pass values to a script through \"env\".");
}

// The names that GitHub makes up, which steps can see in GITHUB_ACTION.
std::string generated_id(const Step& step, OrderedMap<int>& uses_of_id) {
  std::string stem = "run";
  if (const auto reference = parse_action_reference(step.uses)) {
    using Kind = ActionReference::Kind;
    stem = reference->kind == Kind::repository ? reference->repository : reference->path;
    if (reference->kind == Kind::local) stem = "self";
  }
  std::ranges::replace_if(stem, [](char c) { return !is_id_character(c); }, '_');
  const auto id = concat("__", stem);
  const int count = uses_of_id.get(id) + 1;
  uses_of_id.set(id, count);
  return count == 1 ? id : concat(id, "_", count);
}

}  // namespace

schema::Type condition_schema(const expression::Vocabulary& vocabulary) {
  return schema::with_expressions(vocabulary, schema::text());
}

schema::Type steps_schema(StepsOf owner) {
  using namespace schema;
  const auto computed = [&](const Type& type) {
    return with_expressions(vocabulary_for(owner, false), type);
  };
  std::vector<Property> properties{
      {"name", computed(text())},
      {"id", non_empty_text()},
      {"if", condition_schema(vocabulary_for(owner, true))},
      {"run", computed(text())},
      {"shell", owner == StepsOf::job ? non_empty_text() : computed(text())},
      {"working-directory", computed(text())},
      {"uses", non_empty_text()},
      {"with", computed(mapping_of(text()))},
      {"env", computed(mapping_of(text()))},
      {"continue-on-error", computed(boolean())},
  };
  if (owner == StepsOf::job) properties.push_back({"timeout-minutes", computed(number())});
  return sequence_of(mapping(std::move(properties)));
}

Result<> check_id(const Template& id) {
  const auto text = id.text();
  if (!text.empty() && text.size() <= kLongestId && std::ranges::all_of(text, is_id_character) &&
      (is_letter(text.front()) || text.front() == '_') && !text.starts_with("__")) {
    return success();
  }
  return input_error(concat('"', text, "\" is not a valid id"),
                     "Start with a letter or one underscore, and use up to 100 letters, digits, "
                     "hyphens and underscores.")
      .at(id.position);
}

Result<std::vector<Step>> read_steps(const Template& sequence, StepsOf owner) {
  std::vector<Step> steps;
  OrderedMap<int> uses_of_id;
  const auto in_condition = vocabulary_for(owner, true);
  for (const auto& written : sequence.children) {
    STOKER_TRY(check_kind(written, owner));
    STOKER_LET(condition, expression::make_condition(written["if"], in_condition));
    Step step{.id = written["id"].text(),
              .name = written["name"],
              .condition = std::move(condition),
              .environment = written["env"],
              .continue_on_error = written["continue-on-error"],
              .timeout_minutes = written["timeout-minutes"],
              .script = written["run"],
              .shell = written["shell"],
              .working_directory = written["working-directory"],
              .uses = written["uses"].text(),
              .inputs = written["with"]};
    if (step.id.empty()) {
      step.id = generated_id(step, uses_of_id);
    } else if (uses_of_id.contains(step.id)) {
      return input_error(concat("two steps have the id \"", step.id, '"'), "Rename one of them.")
          .at(written["id"].position);
    } else {
      STOKER_TRY(check_id(written["id"]));
      uses_of_id.set(step.id, 1);
    }
    steps.push_back(std::move(step));
  }
  return steps;
}

}  // namespace stoker::workflow
