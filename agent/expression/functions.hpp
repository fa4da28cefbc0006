#pragma once

#include <span>

#include "agent/expression/evaluator.hpp"

namespace stoker::expression {

// Each is evaluated when it is asked for, so one that is not needed cannot fail.
struct Arguments {
  const std::vector<Node>& nodes;
  const Scope& scope;

  [[nodiscard]] std::size_t size() const { return nodes.size(); }
  Result<Value> operator[](std::size_t index) const { return evaluate(nodes[index], scope); }
};

struct Function {
  enum class Needs : std::uint8_t { nothing, files, status, status_of_jobs };

  std::string_view name;
  std::string_view parameters;  // For messages.
  std::size_t fewest;
  std::size_t most;
  Result<Value> (*call)(const Arguments&);
  Needs needs = Needs::nothing;
};

std::span<const Function> all_functions();

}  // namespace stoker::expression
