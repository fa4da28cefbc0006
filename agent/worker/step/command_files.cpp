#include "agent/worker/step/command_files.hpp"

#include <algorithm>

#include "agent/worker/step/pairs.hpp"
#include "common/crypto/crypto.hpp"
#include "platform/system.hpp"

namespace stoker::worker {
namespace {

constexpr std::size_t kMebibyte = std::size_t{1024} * 1024;
constexpr std::size_t kLargestFile = 16 * kMebibyte;
constexpr std::size_t kLargestPathFile = kMebibyte;
constexpr std::size_t kLargestSummary = kMebibyte;
constexpr std::size_t kMostSummaryBytes = 8 * kMebibyte;
constexpr int kMostRefusalsLogged = 10;

// A file that the step deleted counts as empty.
Result<std::string> read_text(const Path& file, std::size_t limit) {
  const auto size = platform::size_of(file);
  if (size == 0) return std::string();
  if (size > limit) {
    return input_error(
        concat("The file holds ", size, " bytes, and the limit is ", limit / kMebibyte, " MiB"),
        "Keep large values in a file of your own, and pass its name.");
  }
  STOKER_LET(bytes, platform::read_file(file, limit));
  return to_valid_utf8(decode_text(bytes));
}

Result<> apply_paths(const Path& file, StepEffects& effects) {
  const auto text = read_text(file, kLargestPathFile);
  for (std::string_view rest = text ? std::string_view(*text) : ""; !rest.empty();) {
    if (const auto folder = take_line(rest); !folder.empty())
      effects.listed_paths.emplace_back(folder);
  }
  STOKER_TRY(effects.add_listed_paths());
  return text ? success() : text.error();
}

// Sets the pairs in `map`, as far as the job has room.
Result<> apply_pairs(const Path& file, StepEffects& effects, StringMap& map,
                     const std::function<bool(std::string_view name)>& is_wanted) {
  STOKER_LET(text, read_text(file, kLargestFile));
  Result<> kept;
  const auto read = read_pairs(text, platform::system().is_windows(),
                               [&](std::string_view name, std::string_view value) {
                                 if (kept && is_wanted(name)) kept = effects.keep(map, name, value);
                               });
  return kept ? read : kept;
}

// As under the official runner, a value with no name stays in the `env` context.
Result<> apply_environment(const Path& file, StepEffects& effects, StepLog& log) {
  int refusals = 0;
  return apply_pairs(file, effects, effects.exported(), [&](std::string_view name) {
    if (!is_blocked_variable(name)) return true;
    if (++refusals <= kMostRefusalsLogged)
      log.error("Can't store NODE_OPTIONS output parameter using '$GITHUB_ENV' command.");
    return false;
  });
}

// Trouble with a summary does not fail the step.
void apply_summary(const Path& file, StepLog& log) {
  if (const auto size = platform::size_of(file); size > kLargestSummary) {
    return log.error(
        concat("$GITHUB_STEP_SUMMARY upload aborted, supports content up to a size of 1024k, got ",
               size / 1024, "k."));
  }
  const auto text = read_text(file, kLargestSummary);
  if (!text) return log.error(text.error());
  if (text->empty() || log.job().output_withheld) return;
  if (log.job().summary_bytes + text->size() > kMostSummaryBytes) {
    return log.error(
        "$GITHUB_STEP_SUMMARY is dropped, because a job's summaries may take 8 MiB together. "
        "Upload a large report as an artifact.");
  }
  log.summarize(*text);
}

bool is_named(std::string_view name) {
  return !name.empty();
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
  check("state", apply_pairs(path_of("state"), effects, effects.saved_state(), is_named));
  check("output", apply_pairs(path_of("output"), effects, effects.outputs, is_named));
}

}  // namespace stoker::worker
