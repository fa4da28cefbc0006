#include "agent/worker/output/workflow_command.hpp"

#include "common/crypto/crypto.hpp"
#include "common/text/unicode.hpp"

namespace stoker::worker {
namespace {

// Only the listed characters have an escape, and only in upper case.
std::string unescape(std::string_view text, std::string_view characters) {
  std::string out(text);
  if (!contains(text, "%")) return out;
  for (const char c : characters)
    out = replace_all(out, concat("%", to_upper(to_hex({&c, 1}))), {&c, 1});
  return out;
}

// The percent sign comes last, so that "%250A" stays "%0A".
constexpr std::string_view kEscapedInData = "\r\n%";
constexpr std::string_view kEscapedInProperties = "\r\n:,%";
constexpr std::string_view kEscapedInLegacyForm = ";\r\n]%";

}  // namespace

WorkflowCommand::WorkflowCommand(const Halves& head_and_data, bool legacy)
    : name_(head_and_data.before), data_(head_and_data.after), legacy_(legacy) {
  if (const auto head = split_once(name_, " ")) {
    name_ = head->before;
    properties_ = legacy ? head->after : trim(head->after);
  }
}

std::optional<WorkflowCommand> WorkflowCommand::current_form_in(std::string_view line) {
  line = trim_start(line);
  const auto halves = line.starts_with("::") ? split_once(line.substr(2), "::") : std::nullopt;
  if (!halves) return std::nullopt;
  return WorkflowCommand(*halves, false);
}

std::optional<WorkflowCommand> WorkflowCommand::legacy_form_in(std::string_view line) {
  const auto opening = split_once(line, "##[");
  const auto halves = opening ? split_once(opening->after, "]") : std::nullopt;
  if (!halves) return std::nullopt;
  return WorkflowCommand(*halves, true);
}

StringMap WorkflowCommand::properties() const {
  StringMap properties;
  for (const auto entry : split(properties_, legacy_ ? ';' : ',')) {
    const auto pair = split_once(entry, "=");
    if (!pair || pair->before.empty() || pair->after.empty()) continue;
    properties.set(pair->before,
                   to_valid_utf8(unescape(pair->after,
                                          legacy_ ? kEscapedInLegacyForm : kEscapedInProperties)));
  }
  return properties;
}

std::string WorkflowCommand::data() const {
  return to_valid_utf8(unescape(data_, legacy_ ? kEscapedInLegacyForm : kEscapedInData));
}

}  // namespace stoker::worker
