#include "agent/store/cache_messages.hpp"

#include <array>
#include <protozero/pbf_reader.hpp>
#include <protozero/pbf_writer.hpp>

namespace stoker::store {
namespace {

using protozero::pbf_wire_type;

struct Field {
  std::string_view method;
  protozero::pbf_tag_type number;
  std::string_view name;
  pbf_wire_type type = pbf_wire_type::length_delimited;
};

// Field 1 is metadata that nothing here needs.
constexpr auto kRequestFields = std::to_array<Field>({
    {kLookUpMethod, 2, "key"},
    {kLookUpMethod, 3, "restore_keys"},
    {kLookUpMethod, 4, "version"},
    {kReserveMethod, 2, "key"},
    {kReserveMethod, 3, "version"},
    {kFinishMethod, 2, "key"},
    {kFinishMethod, 3, "size_bytes", pbf_wire_type::varint},
    {kFinishMethod, 4, "version"},
});

std::string_view name_of_field(std::string_view method, const protozero::pbf_reader& at) {
  for (const auto& field : kRequestFields) {
    if (field.method == method && field.number == at.tag() && field.type == at.wire_type())
      return field.name;
  }
  return {};
}

}  // namespace

Result<Value> decode_cache_request(std::string_view method, std::string_view bytes) {
  Object request;
  Array restore_keys;
  try {
    for (protozero::pbf_reader reader(bytes.data(), bytes.size()); reader.next();) {
      const auto name = name_of_field(method, reader);
      if (name.empty()) {
        reader.skip();
      } else if (name == "restore_keys") {
        restore_keys.emplace_back(reader.get_string());
      } else if (reader.wire_type() == pbf_wire_type::varint) {
        request.set(name, concat(reader.get_int64()));
      } else {
        request.set(name, reader.get_string());
      }
    }
  } catch (const protozero::exception&) {
    return input_error("the request's body is not a protobuf message");
  }
  request.set("restore_keys", std::move(restore_keys));
  return Value(std::move(request));
}

// No name has different numbers in different replies.
std::string encode_cache_reply(const Object& reply) {
  std::string bytes;
  protozero::pbf_writer writer(bytes);
  for (const auto& [name, value] : reply) {
    if (name == "ok") {
      writer.add_bool(1, value.truthy());
    } else if (name == "entry_id") {
      writer.add_int64(2, parse_integer(value.to_string()).value_or(0));
    } else {
      writer.add_string(name == "matched_key" ? 3 : 2, value.to_string());
    }
  }
  return bytes;
}

}  // namespace stoker::store
