#include "agent/queue/github/tokens.hpp"

#include "agent/wire/wire.hpp"

namespace stoker::queue::github {
namespace {

enum TokenType : std::uint8_t {
  kString,
  kSequence,
  kMapping,
  kExpression,
  kInsert,
  kBoolean,
  kNumber,
  kNull
};
enum DataType : std::uint8_t { kText, kList, kDictionary, kSwitch, kQuantity, kExactDictionary };

Result<> add_child(Template& parent, const Value& token) {
  STOKER_LET(child, template_in(token));
  parent.children.push_back(child ? std::move(child) : Template::literal({}));
  return success();
}

}  // namespace

Result<Template> template_in(const Value& token) {
  if (token.is(Value::Kind::null)) return Template();
  if (token.is_primitive()) return Template::literal(token);
  const Position position{static_cast<int>(wire::integer(token["line"])),
                          static_cast<int>(wire::integer(token["col"]))};
  Template node{.position = position};
  switch (wire::integer(token["type"])) {
    case kString: return Template::literal(token["lit"].to_string(), position);
    case kExpression: return Template::expression(token["expr"].to_string(), position);
    case kBoolean: return Template::literal(token["bool"].truthy(), position);
    case kNumber: return Template::literal(token["num"].to_number(), position);
    case kNull: return Template::literal({}, position);
    case kInsert: node.kind = Template::Kind::insert; return node;
    case kSequence:
      node.kind = Template::Kind::sequence;
      for (const auto& item : token["seq"].items()) STOKER_TRY(add_child(node, item));
      return node;
    case kMapping:
      node.kind = Template::Kind::mapping;
      for (const auto& pair : token["map"].items()) {
        STOKER_TRY(add_child(node, pair["Key"]));
        STOKER_TRY(add_child(node, pair["Value"]));
      }
      return node;
    default:
      return input_error(concat("it has a token of the unknown type ", token["type"].to_string()));
  }
}

Result<Value> value_in(const Value& data) {
  if (data.is_primitive()) return data;
  const auto type = wire::integer(data["t"]);
  if (type == kText) return Value(data["s"].to_string());
  if (type == kSwitch) return Value(data["b"].truthy());
  if (type == kQuantity) return Value(data["n"].to_number());
  if (type == kList) {
    Array items;
    for (const auto& item : data["a"].items()) {
      STOKER_LET(value, value_in(item));
      items.push_back(std::move(value));
    }
    return Value(std::move(items));
  }
  if (type != kDictionary && type != kExactDictionary)
    return input_error(concat("a context has a value of the unknown type ", type));
  Object members(type == kDictionary ? KeyCase::ignored : KeyCase::exact);
  for (const auto& pair : data["d"].items()) {
    STOKER_LET(value, value_in(pair["v"]));
    members.set(pair["k"].to_string(), std::move(value));
  }
  return Value(std::move(members));
}

}  // namespace stoker::queue::github
