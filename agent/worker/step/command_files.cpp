#include "agent/worker/step/command_files.hpp"

#include <algorithm>

#include "agent/worker/step/pairs.hpp"
#include "common/crypto/crypto.hpp"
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

Result<> apply_paths(const Path& file, StepEffects& effects) {
  STOKER_LET(text, read_text(file));
  for (const auto folder : split_lines(text)) {
    if (!folder.empty()) effects.add_path(folder);
  }
  return success();
}

Result<> apply_pairs(const Path& file, const PairHandler& on_pair) {
  STOKER_LET(text, read_text(file));
  return read_pairs(text, platform::system().is_windows(), on_pair);
}

Result<> apply_environment(const Path& file, StepEffects& effects, StepLog& log) {
  return apply_pairs(file, [&](std::string_view name, std::string_view value) {
    if (is_blocked_variable(name)) {
      log.error("Can't store NODE_OPTIONS output parameter using '$GITHUB_ENV' command.");
    } else {
      effects.export_variable(name, std::string(value));
    }
  });
}

// Trouble with a summary does not fail the step.
void apply_summary(const Path& file, StepLog& log) {
  if (const auto size = platform::size_of(file); size > kLargestSummary) {
    return log.error(
        concat("$GITHUB_STEP_SUMMARY upload aborted, supports content up to a size of 1024k, got ",
               size / 1024, "k."));
  }
  const auto text = read_text(file);
  if (!text) return log.error(text.error());
  if (!text->empty() && !log.job().output_withheld) log.summarize(*text);
}

PairHandler into(StringMap& map) {
  return
      [&map](std::string_view name, std::string_view value) { map.set(name, std::string(value)); };
}

}  // namespace

CommandFiles::CommandFiles(const executor::Places& places)
    : places_(places), unique_name_(random_uuid()) {}

Path CommandFiles::path_of(std::string_view key) const {
  const auto file = std::ranges::find(kCommandFiles, key, &CommandFile::key);
  return places_.command_files() / concat(file->prefix, unique_name_);
}

Path CommandFiles::script(std::string_view extension) const {
  return places_.temp / concat(unique_name_, extension);
}

Result<> CommandFiles::create() const {
  for (const auto& file : kCommandFiles) STOKER_TRY(platform::write_file(path_of(file.key), ""));
  return success();
}

void CommandFiles::apply(StepEffects& effects, StepLog& log) const {
  const auto check = [&](std::string_view name, const Result<>& applied) {
    if (applied) return;
    log.error(concat("Unable to process file command '", name, "' successfully."));
    log.error(applied.error());
    effects.command_failed = true;
  };
  check("path", apply_paths(path_of("path"), effects));
  check("env", apply_environment(path_of("env"), effects, log));
  apply_summary(path_of("step_summary"), log);
  check("state", apply_pairs(path_of("state"), into(effects.saved_state())));
  check("output", apply_pairs(path_of("output"), into(effects.outputs)));
}

}  // namespace stoker::worker
