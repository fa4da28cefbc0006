#include "agent/worker/hold/hold_request.hpp"

#include "common/crypto/crypto.hpp"
#include "common/json.hpp"

namespace stoker {

STOKER_JSON_FIELDS(Position, line, column)
STOKER_JSON_FIELDS(Error, fault, message, advice, file, position, quoted_line)

}  // namespace stoker

namespace stoker::platform {

STOKER_JSON_FIELDS(WindowSize, rows, columns)

}  // namespace stoker::platform

namespace stoker::worker {
namespace {

constexpr int kHoldRequestFormat = 1;

}  // namespace

STOKER_JSON_FIELDS(HoldRequest, key, wish, command, window, terminal_type)

// An argument need not be UTF-8.
std::string encode_request(const HoldRequest& request) {
  auto packed = request;
  for (auto& word : packed.command) word = to_base64(word);
  return encode_versioned(packed, kHoldRequestFormat);
}

Result<HoldRequest> decode_request(std::string_view text) {
  STOKER_LET(request, decode_versioned<HoldRequest>(text, kHoldRequestFormat));
  for (auto& word : request.command) word = from_base64(word).value_or("");
  return std::move(request);
}

std::string encode_window(platform::WindowSize window) {
  return dump_json(window);
}

Result<platform::WindowSize> decode_window(std::string_view text) {
  return decode_json<platform::WindowSize>(text);
}

std::string encode_refusal(const Error& error) {
  return dump_json(error);
}

Error decode_refusal(std::string_view text) {
  const auto json = parse_json(text);
  if (!json) return json.error();
  try {
    return json->get<Error>();
  } catch (const Json::exception& failure) {
    return json_error(failure);
  }
}

}  // namespace stoker::worker
