#pragma once

#include <string>
#include <string_view>

#include "agent/expression/value.hpp"
#include "common/result.hpp"

// JSON as toJSON() writes it and fromJSON() reads it. Workflows can see the key order, the form of
// numbers and what is forgiven, so these do not go through a JSON library.
namespace stoker::expression {

std::string to_json_text(const Value& value);
// Without the surrounding quotation marks.
std::string escape_for_json(std::string_view text);

// Forgives comments, trailing commas, single quotes, bare keys and text after the first value.
// An error carries its position.
Result<Value> from_json_text(std::string_view text);

}  // namespace stoker::expression
