#pragma once

#include <memory>
#include <string>
#include <variant>
#include <vector>

#include "common/ordered_map.hpp"

namespace stoker {

class Value;
using Array = std::vector<Value>;
using Object = OrderedMap<Value>;

// What an expression works on. Copies share their arrays and objects, which is also what makes two
// of those equal.
class Value {
 public:
  enum class Kind : std::uint8_t { null, boolean, number, string, array, object };

  Value() = default;
  // NOLINTBEGIN(google-explicit-constructor): contexts are written as nested literals.
  Value(bool boolean) : data_(boolean) {}
  Value(double number) : data_(number) {}
  Value(std::string text) : data_(std::move(text)) {}
  Value(std::string_view text) : data_(std::string(text)) {}
  Value(const char* text) : data_(std::string(text)) {}
  Value(Array items);
  Value(Object members);
  // NOLINTEND(google-explicit-constructor)
  // A view of an object that its owner goes on changing.
  explicit Value(std::shared_ptr<const Object> members) : data_(std::move(members)) {}

  static Value from_strings(const StringMap& strings);

  [[nodiscard]] Kind kind() const { return static_cast<Kind>(data_.index()); }
  [[nodiscard]] bool is(Kind other) const { return kind() == other; }
  [[nodiscard]] bool is_primitive() const { return kind() < Kind::array; }
  // "a string", "an array" and so on.
  [[nodiscard]] std::string_view kind_name() const;

  // The language's conversions. None fails.
  [[nodiscard]] bool truthy() const;
  [[nodiscard]] double to_number() const;
  [[nodiscard]] std::string to_string() const;

  // Empty unless the value is of that kind.
  [[nodiscard]] const Array& items() const;
  [[nodiscard]] const Object& members() const;
  // Null if there is no such member.
  const Value& operator[](std::string_view key) const { return members().get(key); }

 private:
  std::variant<std::monostate, bool, double, std::string, std::shared_ptr<const Array>,
               std::shared_ptr<const Object>>
      data_;
};

// NaN if the text is no number.
double parse_number(std::string_view text);

}  // namespace stoker
