#include "common/json.hpp"

namespace stoker {

std::string dump_json(const Json& json, int indent) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

Result<Json> parse_json(std::string_view text) {
  try {
    return Result<Json>(boost::system::in_place_value, Json::parse(text));
  } catch (const Json::exception& failure) {
    return json_error(failure);
  }
}

Error json_error(const Json::exception& failure) {
  const auto halves = split_once(failure.what(), "] ");  // After "[json.exception.x.101] ".
  return input_error(std::string(halves ? halves->after : failure.what()));
}

Result<> check_format(const Json& json, int newest_known) {
  const auto format = json.find("format");
  if (format == json.end() || !format->is_number_integer()) {
    return input_error("it has no format version");
  }
  if (format->get<int>() <= newest_known) return success();
  return machine_error(concat("it is in format ", format->get<int>(),
                              ", and this stoker reads up to ", newest_known),
                       "A newer stoker wrote it. Use that version.");
}

}  // namespace stoker
