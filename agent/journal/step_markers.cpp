#include "agent/journal/step_markers.hpp"

#include "common/text/text.hpp"

namespace stoker::journal {

std::string_view without_step_markers(std::string_view text, std::string& buffer) {
  if (!contains(text, "##[")) return text;
  buffer.clear();
  while (const auto halves = split_once(text, "##[")) {
    text = halves->after;
    const bool is_marker = text.starts_with("start-action") || text.starts_with("end-action");
    buffer.append(halves->before).append(is_marker ? "##[\\" : "##[");
  }
  return buffer.append(text);
}

}  // namespace stoker::journal
