#pragma once

// A heavy header: include it from source files only.

#include <filesystem>
#include <nlohmann/json.hpp>
#include <optional>

#include "common/ordered_map.hpp"
#include "common/result.hpp"
#include "common/time.hpp"

namespace stoker {

using Json = nlohmann::json;

// Malformed UTF-8 becomes U+FFFD. A negative indent gives one line.
std::string dump_json(const Json& json, int indent = -1);
Result<Json> parse_json(std::string_view text);
Error json_error(const Json::exception& failure);

template <class T>
Result<T> convert_json(const Json& json) {
  try {
    return json.get<T>();
  } catch (const Json::exception& failure) {
    return json_error(failure);
  }
}

template <class T>
Result<T> decode_json(std::string_view text) {
  STOKER_LET(json, parse_json(text));
  return convert_json<T>(json);
}

// Stored and piped data has the form {"format": N, ...}. Data from a newer stoker is refused.
Result<> check_format(const Json& json, int newest_known);

template <class T>
std::string encode_versioned(const T& value, int format) {
  Json json = value;
  json["format"] = format;
  return dump_json(json);
}

template <class T>
Result<T> decode_versioned(std::string_view text, int newest_known) {
  STOKER_LET(json, parse_json(text));
  STOKER_TRY(check_format(json, newest_known));
  return convert_json<T>(json);
}

// A list of pairs, because a JSON object would lose the order.
template <class Mapped>
void to_json(Json& json, const OrderedMap<Mapped>& map) {
  json = Json::array();
  for (const auto& [key, value] : map) json.push_back(Json::array({key, value}));
}

template <class Mapped>
void from_json(const Json& json, OrderedMap<Mapped>& map) {
  for (const auto& pair : json) map.set(pair.at(0).get<std::string>(), pair.at(1).get<Mapped>());
}

}  // namespace stoker

template <>
struct nlohmann::adl_serializer<stoker::Duration> {
  static void to_json(json& out, stoker::Duration duration) { out = duration.count(); }
  static void from_json(const json& in, stoker::Duration& duration) {
    duration = stoker::Duration(in.get<stoker::Duration::rep>());
  }
};

template <class T>
struct nlohmann::adl_serializer<std::optional<T>> {
  static void to_json(json& out, const std::optional<T>& value) {
    if (value) out = *value;
  }
  static void from_json(const json& in, std::optional<T>& value) {
    if (!in.is_null()) value = in.get<T>();
  }
};

// Encodes a struct by the listed members. A missing one keeps its default, so that older data
// stays readable. Use it in the struct's own namespace.
#define STOKER_JSON_FIELDS NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT
