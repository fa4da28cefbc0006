#include "agent/expression/evaluator.hpp"

#include "agent/expression/comparison.hpp"
#include "agent/expression/functions.hpp"

namespace stoker::expression {
namespace {

// An array that came from `*` passes further indexing on to its items.
struct Operand {
  Value value;
  bool filtered = false;
};

const Value* child_of(const Value& parent, const Value& key) {
  if (parent.is(Value::Kind::object)) {
    return key.is_primitive() ? parent.members().find(key.to_string()) : nullptr;
  }
  const double index = key.to_number();
  if (!(index >= 0 && index < static_cast<double>(parent.items().size()))) return nullptr;
  return &parent.items()[static_cast<std::size_t>(index)];
}

Operand filter(const Operand& source) {
  Array children;
  for (const auto& parent : source.filtered ? source.value.items() : Array{source.value}) {
    children.insert(children.end(), parent.items().begin(), parent.items().end());
    for (const auto& [key, member] : parent.members()) children.push_back(member);
  }
  return {std::move(children), true};
}

Operand index(const Operand& source, const Value& key) {
  if (!source.filtered) {
    const auto* child = child_of(source.value, key);
    return {child != nullptr ? *child : Value()};
  }
  Array children;
  for (const auto& item : source.value.items()) {
    if (const auto* child = child_of(item, key)) children.push_back(*child);
  }
  return {std::move(children), true};
}

bool compare(Node::Kind kind, const Value& a, const Value& b) {
  switch (kind) {
    case Node::Kind::equal: return equal(a, b);
    case Node::Kind::not_equal: return !equal(a, b);
    case Node::Kind::less: return less(a, b);
    case Node::Kind::less_or_equal: return equal(a, b) || less(a, b);
    case Node::Kind::greater: return less(b, a);
    default: return equal(a, b) || less(b, a);
  }
}

Result<Operand> evaluate_operand(const Node& node, const Scope& scope) {
  if (node.kind == Node::Kind::literal) return Operand{node.value};
  if (node.kind == Node::Kind::context) return Operand{scope.contexts.get(node.value.to_string())};
  if (node.kind == Node::Kind::call) {
    STOKER_LET(value, node.function->call({node.operands, scope}));
    return Operand{std::move(value)};
  }

  STOKER_LET(left, evaluate_operand(node.operands.front(), scope));
  if (node.kind == Node::Kind::negate) return Operand{!left.value.truthy()};
  if (node.kind == Node::Kind::filter) return filter(left);
  if (node.kind == Node::Kind::all || node.kind == Node::Kind::any) {
    const bool goes_on = node.kind == Node::Kind::all;
    for (std::size_t i = 1; i < node.operands.size() && left.value.truthy() == goes_on; ++i) {
      STOKER_LET(next, evaluate_operand(node.operands[i], scope));
      left = std::move(next);
    }
    return std::move(left);
  }
  if (node.kind == Node::Kind::index && left.value.is_primitive()) return Operand();

  STOKER_LET(right, evaluate(node.operands.back(), scope));
  if (node.kind == Node::Kind::index) return index(left, right);
  return Operand{compare(node.kind, left.value, right)};
}

}  // namespace

Result<Value> evaluate(const Node& node, const Scope& scope) {
  STOKER_LET(operand, evaluate_operand(node, scope));
  return std::move(operand.value);
}

Result<Value> evaluate(std::string_view expression, const Scope& scope) {
  const Vocabulary vocabulary{.contexts = scope.contexts.keys(),
                              .hash_files = scope.hash_files != nullptr,
                              .status_functions = scope.status.has_value()};
  STOKER_LET(root, parse(expression, vocabulary));
  return evaluate(root, scope);
}

}  // namespace stoker::expression
