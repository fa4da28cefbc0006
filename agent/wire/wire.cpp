#include "agent/wire/wire.hpp"

#include <cmath>

#include "common/json.hpp"
#include "common/text/unicode.hpp"

namespace stoker::wire {
namespace {

constexpr int kDeepest = 400;
constexpr double kLargestExact = 9007199254740992.0;  // 2^53
constexpr std::size_t kLongestComplaint = 500;

Result<Value> value_of(const Json& json, int depth) {
  if (depth > kDeepest) return server_error("the JSON is nested too deeply");
  if (json.is_array()) {
    Array items;
    for (const auto& item : json) {
      STOKER_LET(value, value_of(item, depth + 1));
      items.push_back(std::move(value));
    }
    return Value(std::move(items));
  }
  if (json.is_object()) {
    Object members;
    for (const auto& member : json.items()) {
      STOKER_LET(value, value_of(member.value(), depth + 1));
      members.set(member.key(), std::move(value));
    }
    return Value(std::move(members));
  }
  if (json.is_number_integer() && std::abs(json.get<double>()) >= kLargestExact)
    return Value(json.dump());
  if (json.is_number()) return Value(json.get<double>());
  if (json.is_boolean()) return Value(json.get<bool>());
  return json.is_string() ? Value(json.get<std::string>()) : Value();
}

// .NET writes half of a pair where it has cut a text inside an emoji, and the parser refuses that.
std::string without_lone_surrogates(std::string text) {
  const auto is_half = [&](std::size_t at, std::string_view second_digits) {
    return at + 6 <= text.size() && to_lower(text.substr(at, 3)) == "\\ud" &&
           contains(second_digits, to_lower(text.substr(at + 3, 1)));
  };
  for (auto at = text.find('\\'); at != std::string::npos; at = text.find('\\', at + 2)) {
    if (is_half(at, "89ab") && is_half(at + 6, "cdef")) {
      at += 6;
    } else if (is_half(at, "89abcdef")) {
      text.replace(at, 6, "\\ufffd");
    }
  }
  return text;
}

Json json_of(const Value& value) {
  auto json = value.is(Value::Kind::array) ? Json::array() : Json::object();
  switch (value.kind()) {
    case Value::Kind::null: return nullptr;
    case Value::Kind::boolean: return value.truthy();
    case Value::Kind::string: return value.to_string();
    case Value::Kind::number: {
      const double number = value.to_number();
      const bool is_whole = std::abs(number) < kLargestExact && number == std::trunc(number);
      return is_whole ? Json(static_cast<std::int64_t>(number)) : Json(number);
    }
    default: break;
  }
  for (const auto& item : value.items()) json.push_back(json_of(item));
  for (const auto& [key, member] : value.members()) {
    if (!member.is(Value::Kind::null)) json[key] = json_of(member);
  }
  return json;
}

}  // namespace

Result<Value> read(std::string_view text) {
  // The parser's own message is not passed on: it quotes the text, which may hold a token.
  const auto json = parse_json(without_lone_surrogates(to_valid_utf8(decode_text(text))));
  if (!json) return server_error("it is not valid JSON");
  return value_of(*json, 0);
}

std::string write(const Value& value) {
  return dump_json(json_of(value));
}

bool is_true(const Value& value) {
  return equals_ignoring_case(value.to_string(), "true");
}

std::int64_t integer(const Value& value) {
  if (!value.is(Value::Kind::number)) return parse_integer(value.to_string()).value_or(0);
  return std::abs(value.to_number()) < kLargestExact ? static_cast<std::int64_t>(value.to_number())
                                                     : 0;
}

http::Call call(std::string method, std::string url, std::string_view token, const Value& body) {
  http::Call made{std::move(method), std::move(url), {{"Accept", "application/json"}}};
  if (!token.empty()) made.headers.set("Authorization", concat("Bearer ", token));
  if (!body.is(Value::Kind::null)) {
    made.headers.set("Content-Type", "application/json; charset=utf-8");
    made.body = write(body);
  }
  return made;
}

Value body_of(const Result<http::Reply>& outcome) {
  if (!outcome || outcome->body.empty()) return {};
  const auto value = read(outcome->body);
  return value ? *value : Value();
}

int status_of(const Result<http::Reply>& outcome) {
  return outcome ? outcome->status : 0;
}

Error failure_of(const Result<http::Reply>& outcome) {
  if (!outcome) return outcome.error();
  const auto body = body_of(outcome);
  auto words = outcome->headers.get("x-ms-error-code");
  for (const auto* key : {"error", "msg", "message", "errorMessage", "error_description"}) {
    if (body[key].is(Value::Kind::string)) words = body[key].to_string();
  }
  words = to_valid_utf8(trim(words).substr(0, kLongestComplaint));
  if (words.ends_with('.')) words.pop_back();
  const auto& request = outcome->headers.get("x-github-request-id");
  return server_error(concat(words.empty() ? "the server refused" : words, " (HTTP ",
                             outcome->status, request.empty() ? "" : ", request ", request, ")"));
}

}  // namespace stoker::wire
