#pragma once

#include <string>
#include <vector>

#include "agent/expression/evaluator.hpp"

namespace stoker {

// A piece of a workflow whose expressions are not evaluated yet. Text mixed with expressions is
// held as one call of format(), as GitHub sends it.
struct Template {
  enum class Kind : std::uint8_t { absent, literal, expression, sequence, mapping, insert };

  Kind kind = Kind::absent;
  Value value;                     // A literal, or an expression's text.
  std::vector<Template> children;  // A sequence's items, or a mapping's keys and values in turn.
  Position position;

  static Template literal(Value value, Position position = {});
  static Template expression(std::string text, Position position = {});

  explicit operator bool() const { return kind != Kind::absent; }
  // A mapping's value for a literal key. Absent if there is none.
  const Template& operator[](std::string_view key) const;
  // A literal as a string. Empty for anything else.
  [[nodiscard]] std::string text() const;
  // A scalar much as it was written, with its ${{ }}.
  [[nodiscard]] std::string display() const;

  struct Entry {
    const Template& key;
    const Template& value;
  };
  [[nodiscard]] std::vector<Entry> entries() const;

  // Absent is null. An error carries the position of the part that failed.
  [[nodiscard]] Result<Value> evaluate(const expression::Scope& scope) const;
  [[nodiscard]] Result<std::string> evaluate_string(const expression::Scope& scope) const;
  // A mapping of scalars. Null counts as empty.
  [[nodiscard]] Result<StringMap> evaluate_strings(const expression::Scope& scope) const;
  // Absent, null and the empty string give `otherwise`.
  [[nodiscard]] Result<Value> evaluate_as(Value::Kind wanted, Value otherwise,
                                          const expression::Scope& scope) const;
};

namespace expression {

struct Placeholder {
  std::size_t offset;  // Of its "${{".
  std::size_t length;
  std::string_view expression;
};

// Fails on a "${{" that is not closed.
Result<std::vector<Placeholder>> find_placeholders(std::string_view text);
Template make_template(std::string_view text, const std::vector<Placeholder>& placeholders);

// An `if` in full: unless it calls a status function, it holds only while all has gone well.
Result<Template> make_condition(const Template& written, const Vocabulary& vocabulary);

}  // namespace expression
}  // namespace stoker
