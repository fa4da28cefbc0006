#pragma once

#include "agent/expression/value.hpp"

namespace stoker::expression {

// Strings ignore case, different kinds compare as numbers, and NaN makes both of these false.
bool equal(const Value& a, const Value& b);
bool less(const Value& a, const Value& b);

}  // namespace stoker::expression
