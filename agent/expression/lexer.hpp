#pragma once

#include <string_view>
#include <vector>

#include "agent/expression/value.hpp"

namespace stoker::expression {

struct Token {
  enum class Kind : std::uint8_t { literal, name, symbol, invalid };

  Kind kind;
  std::string_view text;  // A view into the expression.
  Value literal;
};

std::vector<Token> tokenize(std::string_view expression);

}  // namespace stoker::expression
