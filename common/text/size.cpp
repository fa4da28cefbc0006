#include "common/text/size.hpp"

#include <array>
#include <charconv>
#include <cmath>

#include "common/text/text.hpp"

namespace stoker {
namespace {

constexpr std::string_view kPrefixes = "KMGT";
constexpr double kLargest = 1e18;

std::optional<double> bytes_in(std::string_view unit) {
  if (unit == "B") return 1;
  const auto power = unit.empty() ? std::string_view::npos : kPrefixes.find(unit.front());
  if (power == std::string_view::npos) return std::nullopt;
  unit.remove_prefix(1);
  if (!unit.empty() && unit != "B" && unit != "IB") return std::nullopt;
  return std::pow(unit == "B" ? 1000.0 : 1024.0, static_cast<double>(power + 1));
}

}  // namespace

Result<std::uint64_t> parse_size(std::string_view text) {
  text = trim(text);
  if (text == "0") return std::uint64_t{0};
  double number = -1;
  const auto* end = text.data() + text.size();
  const auto* rest = std::from_chars(text.data(), end, number, std::chars_format::fixed).ptr;
  const auto unit = bytes_in(to_upper(trim({rest, end})));
  if (unit && number >= 0 && number * *unit <= kLargest)
    return static_cast<std::uint64_t>(number * *unit);
  return input_error(concat('"', text, "\" is not a size"),
                     "Write a number and a unit, such as 500MB or 20GiB.");
}

std::string format_size(std::uint64_t bytes) {
  constexpr std::uint64_t kStep = 1024;
  if (bytes < kStep) return concat(bytes, " B");
  std::size_t power = 0;
  for (; bytes >= kStep * kStep && power + 1 < kPrefixes.size(); ++power) bytes /= kStep;
  const auto tenths = (bytes * 10 + kStep / 2) / kStep;
  return concat(tenths / 10, ".", tenths % 10, " ", kPrefixes[power], "iB");
}

}  // namespace stoker
