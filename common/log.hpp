#pragma once

#include <filesystem>
#include <functional>
#include <string_view>

#include "common/result.hpp"
#include "common/text/text.hpp"

// The program's own log, as opposed to a job's. It is silent until opened.
namespace stoker::log {

enum class Level : std::uint8_t { debug, info, warning, error };
// In the order of Level.
Strings level_names();

using Mirror = std::function<void(Level, std::string_view message)>;
// Writes to `file`, which is rotated by size, and passes each record on to `mirror`.
Result<> open(const std::filesystem::path& file, std::string_view level, Mirror mirror);

void debug(std::string_view message);
void info(std::string_view message);
void warn(std::string_view message);
void error(std::string_view message);

}  // namespace stoker::log
