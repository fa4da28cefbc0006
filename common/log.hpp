#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <string>
#include <string_view>

#include "common/result.hpp"
#include "common/text/text.hpp"

// The program's own log, as opposed to a job's. It is silent until opened.
namespace stoker::log {

enum class Level : std::uint8_t { debug, info, warning, error };
// In the order of Level.
Strings level_names();

enum class Format : std::uint8_t { text, json };

// It gets what record_of() gives.
using Mirror = std::function<void(Level, std::string_view message)>;
// Writes to `file`, which is rotated by size, and passes each record on to `mirror`.
Result<> open(const std::filesystem::path& file, std::string_view level, Format format,
              Mirror mirror);
bool is_json();
// In JSON the whole line. As text, the message, which is yet to get its time and level.
std::string record_of(Level level, std::string_view message);

// What a record says of a job besides, if its message has the job's id as a word.
struct JobName {
  std::int64_t number = 0;  // 0 if it has none.
  std::string repository;
};
void name_job(const std::string& id, JobName name);
void forget_job(const std::string& id);

void debug(std::string_view message);
void info(std::string_view message);
void warn(std::string_view message);
void error(std::string_view message);

}  // namespace stoker::log
