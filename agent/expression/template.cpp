#include "agent/expression/template.hpp"

#include "agent/expression/lexer.hpp"

namespace stoker {
namespace {

using expression::Scope;

constexpr std::string_view kOpening = "${{";
constexpr std::string_view kClosing = "}}";

Error wrong_kind(const Value& value, std::string_view wanted, Position position) {
  return input_error(concat("expected ", wanted, ", but the value is ", value.kind_name()),
                     value.is_primitive() ? "fromJSON() turns text into other kinds of value."
                                          : "toJSON() turns an array or object into text.")
      .at(position);
}

Result<> add_member(Object& members, const std::string& key, Value value, Position position) {
  if (members.contains(key))
    return input_error(concat("'", key, "' is already defined")).at(position);
  members.set(key, std::move(value));
  return success();
}

// A few lines can ask for many copies of one large value. GitHub allows less.
Result<> count_text(const Value& value, std::size_t& bytes, Position position) {
  constexpr std::size_t kMostBytes = std::size_t{16} * 1024 * 1024;
  bytes += value.to_string().size();
  if (bytes <= kMostBytes) return success();
  return input_error("the values take more than 16 MiB together", "Pass large values in a file.")
      .at(position);
}

Result<Value> evaluate_mapping(const Template& mapping, const Scope& scope) {
  Object members;
  std::size_t bytes = 0;
  for (const auto& entry : mapping.entries()) {
    STOKER_LET(value, entry.value.evaluate(scope));
    STOKER_TRY(count_text(value, bytes, mapping.position));
    if (entry.key.kind != Template::Kind::insert) {
      STOKER_LET(key, entry.key.evaluate_string(scope));
      STOKER_TRY(add_member(members, key, std::move(value), entry.key.position));
      continue;
    }
    if (!value.is(Value::Kind::object)) return wrong_kind(value, "an object", entry.value.position);
    for (const auto& [key, member] : value.members()) {
      STOKER_TRY(add_member(members, key, member, entry.key.position));
    }
  }
  return Value(std::move(members));
}

Result<Value> evaluate_sequence(const Template& sequence, const Scope& scope) {
  Array items;
  std::size_t bytes = 0;
  for (const auto& child : sequence.children) {
    STOKER_LET(item, child.evaluate(scope));
    STOKER_TRY(count_text(item, bytes, sequence.position));
    if (child.kind == Template::Kind::expression && item.is(Value::Kind::array)) {
      items.insert(items.end(), item.items().begin(), item.items().end());
    } else {
      items.push_back(std::move(item));
    }
  }
  return Value(std::move(items));
}

// The text of each argument, if the whole of `text` is a call of format().
Strings format_arguments(std::string_view text) {
  const auto tokens = expression::tokenize(text);
  if (tokens.size() < 4 || tokens[0].text != "format" || tokens[1].text != "(" ||
      !tokens[2].literal.is(Value::Kind::string)) {
    return {};
  }
  Strings arguments;
  const char* start = tokens[2].text.data();
  int depth = 1;
  for (std::size_t i = 2; i < tokens.size(); ++i) {
    const auto token = tokens[i].text;
    if (token == "(") ++depth;
    if (token == ")" && --depth == 0 && i + 1 < tokens.size()) return {};
    if (depth == 0 || (depth == 1 && token == ",")) {
      arguments.emplace_back(trim({start, token.data()}));
      start = token.data() + 1;
    }
  }
  return arguments;
}

std::string as_literal(std::string_view text) {
  return concat("'", replace_all(text, "'", "''"), "'");
}

std::string with_braces_doubled(std::string_view text) {
  return replace_all(replace_all(text, "{", "{{"), "}", "}}");
}

}  // namespace

Template Template::literal(Value value, Position position) {
  return {.kind = Kind::literal, .value = std::move(value), .position = position};
}

Template Template::expression(std::string text, Position position) {
  return {.kind = Kind::expression, .value = std::move(text), .position = position};
}

std::vector<Template::Entry> Template::entries() const {
  std::vector<Entry> pairs;
  for (std::size_t i = 0; kind == Kind::mapping && i + 1 < children.size(); i += 2) {
    pairs.push_back({children[i], children[i + 1]});
  }
  return pairs;
}

const Template& Template::operator[](std::string_view key) const {
  static const Template kAbsent;
  for (const auto& entry : entries()) {
    if (entry.key.text() == key) return entry.value;
  }
  return kAbsent;
}

std::string Template::text() const {
  return kind == Kind::literal ? value.to_string() : "";
}

std::string Template::display() const {
  if (kind != Kind::expression) return text();
  const auto shown = [](std::string_view code) {
    return concat(kOpening, " ", code, " ", kClosing);
  };
  const auto code = value.to_string();
  auto arguments = format_arguments(code);
  for (std::size_t i = 1; i < arguments.size(); ++i) arguments[i] = as_literal(shown(arguments[i]));
  const auto mixed = expression::evaluate(concat("format(", join(arguments, ","), ")"), {});
  return mixed ? mixed->to_string() : shown(code);
}

Result<Value> Template::evaluate(const Scope& scope) const {
  if (kind == Kind::mapping) return evaluate_mapping(*this, scope);
  if (kind == Kind::sequence) return evaluate_sequence(*this, scope);
  if (kind != Kind::expression) return value;
  auto result = expression::evaluate(value.to_string(), scope);
  if (!result) return result.error().at(position);
  return result;
}

Result<std::string> Template::evaluate_string(const Scope& scope) const {
  STOKER_LET(result, evaluate(scope));
  if (!result.is_primitive()) return wrong_kind(result, "text", position);
  return result.to_string();
}

Result<StringMap> Template::evaluate_strings(const Scope& scope) const {
  STOKER_LET(result, evaluate_as(Value::Kind::object, Object(), scope));
  StringMap strings;
  for (const auto& [key, member] : result.members()) {
    if (key.empty()) return input_error("a name is empty", "Give it a value.").at(position);
    if (!member.is_primitive())
      return wrong_kind(member, "text", (*this)[key].position).at(position);
    strings.set(key, member.to_string());
  }
  return strings;
}

Result<Value> Template::evaluate_as(Value::Kind wanted, Value otherwise, const Scope& scope) const {
  STOKER_LET(result, evaluate(scope));
  if (result.is(wanted)) return std::move(result);
  // A key may be left empty, but an expression must give what the key takes.
  if (kind != Kind::expression && result.to_string().empty()) return otherwise;
  return wrong_kind(result, otherwise.kind_name(), position);
}

namespace expression {

Result<std::vector<Placeholder>> find_placeholders(std::string_view text) {
  std::vector<Placeholder> found;
  for (auto start = text.find(kOpening); start != std::string_view::npos;) {
    const auto inside = start + kOpening.size();
    auto end = inside;
    for (bool in_string = false; in_string || !text.substr(end).starts_with(kClosing); ++end) {
      if (end == text.size()) {
        return input_error("The expression is not closed",
                           "End it with }}, and check that its single quotes come in pairs.");
      }
      if (text[end] == '\'') in_string = !in_string;
    }
    found.push_back(
        {start, end + kClosing.size() - start, trim(text.substr(inside, end - inside))});
    start = text.find(kOpening, end);
  }
  return found;
}

Template make_template(std::string_view text, const std::vector<Placeholder>& placeholders) {
  if (placeholders.empty()) return Template::literal(text);
  if (placeholders.front().length == text.size()) {
    const auto code = placeholders.front().expression;
    // GitHub takes a lone string for its text, so `if: ${{ 'false' }}` is false.
    const auto tokens = tokenize(code);
    const bool is_string = tokens.size() == 1 && tokens.front().literal.is(Value::Kind::string);
    return is_string ? Template::literal(tokens.front().literal)
                     : Template::expression(std::string(code));
  }
  std::string pattern;
  Strings arguments;
  std::size_t done = 0;
  for (const auto& placeholder : placeholders) {
    pattern += with_braces_doubled(text.substr(done, placeholder.offset - done));
    pattern += concat("{", arguments.size(), "}");
    arguments.emplace_back(placeholder.expression);
    done = placeholder.offset + placeholder.length;
  }
  pattern += with_braces_doubled(text.substr(done));
  return Template::expression(
      concat("format(", as_literal(pattern), ", ", join(arguments, ", "), ")"));
}

Result<Template> make_condition(const Template& written, const Vocabulary& vocabulary) {
  const std::string text(trim(written.value.to_string()));
  if (text.empty()) return Template::expression("success()", written.position);
  const auto root = parse(text, vocabulary);
  if (!root) return root.error().at(written.position);
  return Template::expression(
      calls_status_function(*root) ? text : concat("success() && (", text, ")"), written.position);
}

}  // namespace expression
}  // namespace stoker
