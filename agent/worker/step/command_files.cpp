#include "agent/worker/step/command_files.hpp"

#include "agent/worker/step/pairs.hpp"
#include "platform/system.hpp"

namespace stoker::worker {
namespace {

constexpr std::size_t kLargestFile = std::size_t{64} * 1024 * 1024;
constexpr std::size_t kLargestSummary = std::size_t{1024} * 1024;

// A file that the step deleted counts as empty.
Result<std::string> read_text(const Path& file) {
  if (platform::size_of(file) == 0) return std::string();
  STOKER_LET(bytes, platform::read_file(file, kLargestFile));
  return to_valid_utf8(decode_text(bytes));
}

Result<> apply_paths(RunningStep& step) {
  STOKER_LET(text, read_text(step.command_file("path")));
  for (const auto folder : split_lines(text)) {
    if (!folder.empty()) step.add_path(folder);
  }
  return success();
}

Result<> apply_pairs(const RunningStep& step, std::string_view key, const PairHandler& on_pair) {
  STOKER_LET(text, read_text(step.command_file(key)));
  return read_pairs(text, platform::system().is_windows(), on_pair);
}

Result<> apply_environment(RunningStep& step) {
  return apply_pairs(step, "env", [&](std::string_view name, std::string_view value) {
    if (is_blocked_variable(name)) {
      step.log.error("Can't store NODE_OPTIONS output parameter using '$GITHUB_ENV' command.");
    } else {
      step.export_variable(name, std::string(value));
    }
  });
}

// Trouble with a summary does not fail the step.
void apply_summary(RunningStep& step) {
  const auto file = step.command_file("step_summary");
  if (const auto size = platform::size_of(file); size > kLargestSummary) {
    return step.log.error(
        concat("$GITHUB_STEP_SUMMARY upload aborted, supports content up to a size of 1024k, got ",
               size / 1024, "k."));
  }
  const auto text = read_text(file);
  if (!text) return step.log.error(text.error());
  if (!text->empty() && !step.job.state.output_withheld) step.log.summarize(*text);
}

PairHandler into(StringMap& map) {
  return
      [&map](std::string_view name, std::string_view value) { map.set(name, std::string(value)); };
}

}  // namespace

Result<> create_command_files(const RunningStep& step) {
  STOKER_TRY(step.job.restore_temp());
  for (const auto& file : kCommandFiles)
    STOKER_TRY(platform::write_file(step.command_file(file.key), ""));
  return success();
}

void apply_command_files(RunningStep& step) {
  const auto check = [&](std::string_view name, const Result<>& applied) {
    if (applied) return;
    step.log.error(concat("Unable to process file command '", name, "' successfully."));
    step.log.error(applied.error());
    step.command_failed = true;
  };
  check("path", apply_paths(step));
  check("env", apply_environment(step));
  apply_summary(step);
  check("state", apply_pairs(step, "state", into(*step.saved_state)));
  check("output", apply_pairs(step, "output", into(step.outputs)));
}

bool is_blocked_variable(std::string_view name) {
  return equals_ignoring_case(name, "NODE_OPTIONS");
}

}  // namespace stoker::worker
