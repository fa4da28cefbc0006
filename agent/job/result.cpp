#include "agent/job/result.hpp"

#include <algorithm>
#include <array>

namespace stoker {

std::string_view name_of(Conclusion conclusion) {
  constexpr std::array kNames{"success", "failure", "cancelled", "skipped"};
  return kNames.at(static_cast<std::size_t>(conclusion));
}

Conclusion conclusion_named(std::string_view name) {
  for (const auto known : {Conclusion::success, Conclusion::cancelled, Conclusion::skipped}) {
    if (name == name_of(known)) return known;
  }
  return Conclusion::failure;
}

Conclusion worse_of(Conclusion a, Conclusion b) {
  if (a == Conclusion::skipped) return b;
  return b == Conclusion::skipped ? a : std::max(a, b);
}

std::string_view name_of(Severity severity) {
  constexpr std::array kNames{"error", "warning", "notice"};
  return kNames.at(static_cast<std::size_t>(severity));
}

std::optional<Severity> severity_named(std::string_view name) {
  for (const auto known : {Severity::error, Severity::warning, Severity::notice}) {
    if (equals_ignoring_case(name, name_of(known))) return known;
  }
  return std::nullopt;
}

}  // namespace stoker
