#include "agent/expression/value.hpp"

#include <array>
#include <charconv>
#include <cmath>
#include <limits>

namespace stoker {
namespace {

constexpr double kNaN = std::numeric_limits<double>::quiet_NaN();
constexpr double kInfinity = std::numeric_limits<double>::infinity();

std::string format_number(double number) {
  constexpr int kSignificantDigits = 15;
  if (std::isnan(number)) return "NaN";
  if (std::isinf(number)) return number > 0 ? "Infinity" : "-Infinity";
  if (number == 0) return "0";
  std::array<char, 32> text{};
  const auto written = std::to_chars(text.data(), &text.back(), number, std::chars_format::general,
                                     kSignificantDigits);
  return to_upper({text.data(), written.ptr});
}

double parse_32_bits(std::string_view digits, int base) {
  std::uint32_t bits = 0;
  const char* end = digits.data() + digits.size();
  const auto parsed = std::from_chars(digits.data(), end, bits, base);
  if (parsed.ec != std::errc() || parsed.ptr != end) return kNaN;
  return static_cast<std::int32_t>(bits);
}

}  // namespace

double parse_number(std::string_view text) {
  text = trim(text);
  if (text.empty()) return 0;
  if (text.starts_with("0x")) return parse_32_bits(text.substr(2), 16);
  if (text.starts_with("0o")) return parse_32_bits(text.substr(2), 8);

  const double sign = text.front() == '-' ? -1 : 1;
  if (text.front() == '-' || text.front() == '+') text.remove_prefix(1);
  if (equals_ignoring_case(text, "Infinity")) return sign * kInfinity;
  if (text.empty() || !(is_digit(text.front()) || text.front() == '.')) return kNaN;
  double number = 0;
  const char* end = text.data() + text.size();
  const auto parsed = std::from_chars(text.data(), end, number);
  if (parsed.ptr != end) return kNaN;
  if (parsed.ec == std::errc::result_out_of_range) number = contains(text, "-") ? 0 : kInfinity;
  return sign * number;
}

Value::Value(Array items) : data_(std::make_shared<const Array>(std::move(items))) {}

Value::Value(Object members) : data_(std::make_shared<const Object>(std::move(members))) {}

Value Value::from_strings(const StringMap& strings) {
  Object members(strings.key_case());
  for (const auto& [key, text] : strings) members.set(key, text);
  return members;
}

std::string_view Value::kind_name() const {
  constexpr std::array kNames{"null", "a boolean", "a number", "a string", "an array", "an object"};
  return kNames.at(data_.index());
}

bool Value::truthy() const {
  if (const auto* text = std::get_if<std::string>(&data_)) return !text->empty();
  if (!is_primitive()) return true;
  const double number = to_number();
  return number != 0 && !std::isnan(number);
}

double Value::to_number() const {
  switch (kind()) {
    case Kind::null: return 0;
    case Kind::boolean: return std::get<bool>(data_) ? 1 : 0;
    case Kind::number: return std::get<double>(data_);
    case Kind::string: return parse_number(std::get<std::string>(data_));
    default: return kNaN;
  }
}

std::string Value::to_string() const {
  switch (kind()) {
    case Kind::null: return {};
    case Kind::boolean: return truthy() ? "true" : "false";
    case Kind::number: return format_number(to_number());
    case Kind::string: return std::get<std::string>(data_);
    case Kind::array: return "Array";
    default: return "Object";
  }
}

const Array& Value::items() const {
  static const Array kNone;
  const auto* items = std::get_if<std::shared_ptr<const Array>>(&data_);
  return items != nullptr ? **items : kNone;
}

const Object& Value::members() const {
  static const Object kNone;
  const auto* members = std::get_if<std::shared_ptr<const Object>>(&data_);
  return members != nullptr ? **members : kNone;
}

}  // namespace stoker
