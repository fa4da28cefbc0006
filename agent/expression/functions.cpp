#include "agent/expression/functions.hpp"

#include <algorithm>
#include <array>

#include "agent/expression/comparison.hpp"
#include "agent/expression/json_text.hpp"
#include "common/text/unicode.hpp"

namespace stoker::expression {
namespace {

constexpr std::size_t kMostArguments = 255;
// GitHub allows an evaluation 10 MiB, at two bytes a character.
constexpr std::size_t kLongestText = std::size_t{5} * 1024 * 1024;

Result<> check_size(const std::string& text) {
  if (text.size() <= kLongestText || utf16_length(text) <= kLongestText) return success();
  return input_error("The maximum allowed memory size was exceeded",
                     "Pass large values in a file.");
}

// The second argument is not evaluated if the first settles the answer.
Result<Value> test_texts(const Value& whole, const Arguments& arguments,
                         bool (*test)(std::string_view, std::string_view)) {
  if (!whole.is_primitive()) return Value(false);
  STOKER_LET(part, arguments[1]);
  return Value(part.is_primitive() &&
               test(to_upper(whole.to_string()), to_upper(part.to_string())));
}

Result<Value> call_contains(const Arguments& arguments) {
  STOKER_LET(whole, arguments[0]);
  if (whole.items().empty()) return test_texts(whole, arguments, contains);
  STOKER_LET(part, arguments[1]);
  return Value(std::ranges::any_of(whole.items(), [&](auto& item) { return equal(item, part); }));
}

Result<Value> call_starts_with(const Arguments& arguments) {
  STOKER_LET(whole, arguments[0]);
  return test_texts(whole, arguments,
                    [](auto text, auto start) { return text.starts_with(start); });
}

Result<Value> call_ends_with(const Arguments& arguments) {
  STOKER_LET(whole, arguments[0]);
  return test_texts(whole, arguments, [](auto text, auto end) { return text.ends_with(end); });
}

// Removes "{2}" from the front of `rest` and returns the 2.
std::optional<std::size_t> take_placeholder(std::string_view& rest) {
  const auto halves = split_once(rest.substr(1), "}");
  if (!rest.starts_with('{') || !halves) return std::nullopt;
  auto digits = halves->before;
  if (digits.ends_with(':')) digits.remove_suffix(1);
  const auto number = parse_integer(digits);
  if (!number || !is_digit(digits.front())) return std::nullopt;
  rest = halves->after;
  return static_cast<std::size_t>(*number);
}

Result<Value> call_format(const Arguments& arguments) {
  STOKER_LET(first, arguments[0]);
  const auto pattern = first.to_string();
  std::string out;
  for (std::string_view rest = pattern; !rest.empty();) {
    const bool brace = rest.front() == '{' || rest.front() == '}';
    if (!brace || rest.starts_with("{{") || rest.starts_with("}}")) {
      out += rest.front();
      rest.remove_prefix(brace ? 2 : 1);
      continue;
    }
    const auto index = take_placeholder(rest);
    if (!index) {
      return input_error(concat("The following format string is invalid: ", pattern),
                         "Write {0} for an argument, and {{ or }} for a brace.");
    }
    if (*index >= arguments.size() - 1) {
      return input_error(concat(
          "The following format string references more arguments than were supplied: ", pattern));
    }
    STOKER_LET(value, arguments[*index + 1]);
    out += value.to_string();
    STOKER_TRY(check_size(out));
  }
  return Value(std::move(out));
}

Result<Value> call_join(const Arguments& arguments) {
  STOKER_LET(list, arguments[0]);
  if (list.is_primitive()) return Value(list.to_string());
  std::string separator = ",";
  if (arguments.size() > 1 && list.items().size() > 1) {
    STOKER_LET(given, arguments[1]);
    if (given.is_primitive()) separator = given.to_string();
  }
  std::string out;
  for (const auto& item : list.items()) {
    if (&item != &list.items().front()) out += separator;
    out += item.to_string();
    STOKER_TRY(check_size(out));
  }
  return Value(std::move(out));
}

Result<Value> call_to_json(const Arguments& arguments) {
  STOKER_LET(value, arguments[0]);
  auto text = to_json_text(value);
  STOKER_TRY(check_size(text));
  return Value(std::move(text));
}

Result<Value> call_from_json(const Arguments& arguments) {
  STOKER_LET(text, arguments[0]);
  auto value = from_json_text(text.to_string());
  if (value) return value;
  const auto& error = value.error();
  if (!text.truthy()) return input_error("fromJSON was given empty text");
  return input_error(concat("fromJSON was given ", error.message, " (at line ", error.position.line,
                            ", column ", error.position.column, " of its argument)"));
}

Result<Value> call_case(const Arguments& arguments) {
  for (std::size_t i = 0; i + 1 < arguments.size(); i += 2) {
    STOKER_LET(predicate, arguments[i]);
    if (!predicate.is(Value::Kind::boolean)) {
      return input_error("case predicate must evaluate to a boolean value");
    }
    if (predicate.truthy()) return arguments[i + 1];
  }
  return arguments[arguments.size() - 1];
}

Result<Value> call_hash_files(const Arguments& arguments) {
  Strings patterns;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    STOKER_LET(pattern, arguments[i]);
    patterns.push_back(pattern.to_string());
  }
  STOKER_LET(hash, arguments.scope.hash_files(patterns));
  return Value(std::move(hash));
}

template <bool Status::* kAnswer>
Result<Value> call_status(const Arguments& arguments) {
  return Value(arguments.scope.status.value_or(Status()).*kAnswer);
}

// How many of the jobs that the arguments name have that result.
Result<std::size_t> count_jobs(const Arguments& arguments, std::string_view result) {
  std::size_t count = 0;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    STOKER_LET(id, arguments[i]);
    if (arguments.scope.contexts.get("needs")[id.to_string()]["result"].to_string() == result)
      ++count;
  }
  return count;
}

Result<Value> call_success_of_jobs(const Arguments& arguments) {
  if (arguments.size() == 0) return call_status<&Status::success>(arguments);
  STOKER_LET(count, count_jobs(arguments, "success"));
  return Value(count == arguments.size());
}

Result<Value> call_failure_of_jobs(const Arguments& arguments) {
  if (arguments.size() == 0) return call_status<&Status::failure>(arguments);
  STOKER_LET(count, count_jobs(arguments, "failure"));
  return Value(count > 0);
}

Result<Value> call_always(const Arguments& /*arguments*/) {
  return Value(true);
}

using enum Function::Needs;

constexpr auto kFunctions = std::to_array<Function>({
    {"contains", "search, item", 2, 2, call_contains},
    {"startsWith", "text, prefix", 2, 2, call_starts_with},
    {"endsWith", "text, suffix", 2, 2, call_ends_with},
    {"format", "pattern, value...", 1, kMostArguments, call_format},
    {"join", "array, separator", 1, 2, call_join},
    {"toJSON", "value", 1, 1, call_to_json},
    {"fromJSON", "text", 1, 1, call_from_json},
    {"case", "condition, value, ..., default", 3, kMostArguments, call_case},
    {"hashFiles", "pattern...", 1, kMostArguments, call_hash_files, files},
    {"success", "", 0, 0, call_status<&Status::success>, status},
    {"failure", "", 0, 0, call_status<&Status::failure>, status},
    {"cancelled", "", 0, 0, call_status<&Status::cancelled>, status},
    {"always", "", 0, 0, call_always, status},
    // Where these are allowed, they take the place of those above.
    {"success", "job...", 0, kMostArguments, call_success_of_jobs, status_of_jobs},
    {"failure", "job...", 0, kMostArguments, call_failure_of_jobs, status_of_jobs},
});

}  // namespace

std::span<const Function> all_functions() {
  return kFunctions;
}

}  // namespace stoker::expression
