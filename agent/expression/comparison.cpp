#include "agent/expression/comparison.hpp"

namespace stoker::expression {
namespace {

bool both(Value::Kind kind, const Value& a, const Value& b) {
  return a.is(kind) && b.is(kind);
}

}  // namespace

bool equal(const Value& a, const Value& b) {
  if (both(Value::Kind::string, a, b)) return equals_ignoring_case(a.to_string(), b.to_string());
  if (both(Value::Kind::array, a, b)) return &a.items() == &b.items();
  if (both(Value::Kind::object, a, b)) return &a.members() == &b.members();
  return a.to_number() == b.to_number();
}

bool less(const Value& a, const Value& b) {
  if (both(Value::Kind::string, a, b)) return to_upper(a.to_string()) < to_upper(b.to_string());
  return a.to_number() < b.to_number();
}

}  // namespace stoker::expression
