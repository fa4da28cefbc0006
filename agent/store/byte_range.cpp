#include "agent/store/byte_range.hpp"

#include <algorithm>
#include <charconv>
#include <optional>

#include "common/text/text.hpp"

namespace stoker::store {
namespace {

// One that is too large to hold is beyond any content's end all the same.
std::optional<std::uint64_t> position_in(std::string_view digits) {
  if (digits.empty() || !std::ranges::all_of(digits, is_digit)) return std::nullopt;
  std::uint64_t position = UINT64_MAX;
  std::from_chars(digits.data(), digits.data() + digits.size(), position);
  return position;
}

}  // namespace

ByteRange ByteRange::parse(std::string_view header, std::uint64_t size) {
  const auto halves = split_once(header, "=");
  if (!halves || !equals_ignoring_case(halves->before, "bytes") || contains(halves->after, ","))
    return all_of(size);
  const auto ends = split_once(trim(halves->after), "-");
  if (!ends) return {Kind::refused};
  const auto first = position_in(ends->before);
  const auto last = position_in(ends->after);
  if (ends->before.empty() && last > 0U) {  // So many from the end.
    const auto length = std::min(*last, size);
    return size == 0 ? all_of(0) : ByteRange{Kind::part, size - length, length};
  }
  if (!first || *first >= size || (!ends->after.empty() && last < first)) return {Kind::refused};
  return {Kind::part, *first, std::min(last.value_or(size), size - 1) - *first + 1};
}

}  // namespace stoker::store
