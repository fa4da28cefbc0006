#pragma once

#include <functional>
#include <optional>

#include "agent/expression/parser.hpp"

namespace stoker::expression {

// The answers of success(), failure() and cancelled().
struct Status {
  bool success = true;
  bool failure = false;
  bool cancelled = false;
};

// All that an expression can see. It may name only what is here.
struct Scope {
  Object contexts;
  std::function<Result<std::string>(const Strings& arguments)> hash_files;
  std::optional<Status> status;
};

Result<Value> evaluate(std::string_view expression, const Scope& scope);
Result<Value> evaluate(const Node& node, const Scope& scope);

}  // namespace stoker::expression
