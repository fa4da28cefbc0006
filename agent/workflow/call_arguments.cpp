#include "agent/workflow/call_arguments.hpp"

#include <algorithm>
#include <cmath>

#include "common/text/suggestion.hpp"

namespace stoker::workflow {
namespace {

OrderedMap<const Template*> by_name(const Template& mapping) {
  OrderedMap<const Template*> entries;
  for (const auto& entry : mapping.entries()) entries.set(entry.key.text(), &entry.value);
  return entries;
}

// In a call on GitHub, a default does not stand in for it.
bool must_be_given(const Template& declaration, Typing typing) {
  return declaration["required"].value.truthy() &&
         (typing == Typing::strict || !declaration["default"]);
}

Error undeclared(std::string_view kind, std::string_view name, const Strings& known) {
  return input_error(concat("the workflow has no ", kind, " \"", name, '"'),
                     known.empty() ? "It declares none." : suggest(name, known));
}

Error missing(std::string_view kind, std::string_view name) {
  return input_error(concat("the workflow requires the ", kind, " \"", name, '"'),
                     "Give it a value.");
}

Result<Value> typed_input(std::string_view name, const Template& declaration, const Value& value,
                          Typing typing) {
  const auto type = declaration["type"].text();
  const auto text = value.to_string();
  const auto wrong = [&](std::string_view wanted, std::string advice) {
    return input_error(
        concat("the input \"", name, "\" must be ", wanted, ", but is \"", text, '"'),
        std::move(advice));
  };
  if (typing == Typing::strict && type != "string" &&
      !value.is(type == "boolean" ? Value::Kind::boolean : Value::Kind::number)) {
    return input_error(
        concat("the input \"", name, "\" must be a ", type, ", but is ", value.kind_name(),
               text.empty() ? "" : concat(", \"", text, '"')),
        "Write it without quotation marks. fromJSON() converts text that is computed.");
  }
  if (type == "boolean") {
    if (text.empty() || text == "true" || text == "false") return Value(text == "true");
    return wrong("a boolean", "Write true or false.");
  }
  if (type == "number") {
    if (!std::isnan(parse_number(text))) return Value(parse_number(text));
    return wrong("a number", "Write it in digits.");
  }
  if (!value.is_primitive()) return wrong("text", "toJSON() turns an array or object into text.");
  Strings options;
  for (const auto& option : declaration["options"].children) options.push_back(option.text());
  if (type == "choice" && !text.empty() && std::ranges::find(options, text) == options.end()) {
    return wrong("one of its options", suggest(text, options));
  }
  return Value(text);
}

Result<> check_names(std::string_view kind, const Template& given, const Template& declared,
                     Typing typing) {
  const auto declarations = by_name(declared);
  for (const auto& [name, value] : given.entries()) {
    const auto* declaration = declarations.get(name.text());
    if (declaration == nullptr)
      return undeclared(kind, name.text(), declarations.keys()).at(name.position);
    if (value.kind != Template::Kind::literal || !(*declaration)["type"]) continue;
    if (const auto typed = typed_input(name.text(), *declaration, value.value, typing); !typed) {
      return typed.error().at(value.position);
    }
  }
  const auto values = by_name(given);
  for (const auto& [name, declaration] : declarations) {
    if (must_be_given(*declaration, typing) && !values.contains(name)) return missing(kind, name);
  }
  return success();
}

// GitHub looks at them only in a call, and then also at those that the call does not use.
Result<> check_defaults(const Template& declared) {
  for (const auto& [name, declaration] : declared.entries()) {
    const auto& value = declaration["default"];
    if (value.kind != Template::Kind::literal) continue;
    const auto typed = typed_input(name.text(), declaration, value.value, Typing::strict);
    if (!typed) return typed.error().at(value.position);
  }
  return success();
}

}  // namespace

Result<> check_arguments(const JobDefinition& caller, const Workflow& called) {
  if (!called.has_trigger("workflow_call")) {
    return input_error(concat(called.file, " is not a reusable workflow"),
                       "Add workflow_call to its \"on\".");
  }
  const auto& trigger = called.document["on"]["workflow_call"];
  const auto typing = typing_of_calls(caller.dialect);
  if (typing == Typing::strict) {
    if (const auto checked = check_defaults(trigger["inputs"]); !checked)
      return called.locate(checked.error());
  }
  STOKER_TRY(check_names("input", caller.body["with"], trigger["inputs"], typing));
  if (caller.body["secrets"].text() == "inherit") return success();
  return check_names("secret", caller.body["secrets"], trigger["secrets"], typing);
}

Typing typing_of_calls(Dialect dialect) {
  return dialect == Dialect::github ? Typing::strict : Typing::loose;
}

Result<Value> resolve_inputs(const Template& declared, const Object& given,
                             const expression::Scope& scope, Typing typing) {
  const auto declarations = by_name(declared);
  for (const auto& [name, value] : given) {
    if (!declarations.contains(name)) return undeclared("input", name, declarations.keys());
  }
  Object inputs;
  for (const auto& [name, declaration] : declarations) {
    if (must_be_given(*declaration, typing) && !given.contains(name)) return missing("input", name);
    STOKER_LET(value, given.contains(name) ? Result<Value>(given.get(name))
                                           : (*declaration)["default"].evaluate(scope));
    const bool has_value = given.contains(name) || (*declaration)["default"];
    STOKER_LET(typed, typed_input(name, *declaration, value, has_value ? typing : Typing::loose));
    inputs.set(name, std::move(typed));
  }
  return Value(std::move(inputs));
}

}  // namespace stoker::workflow
