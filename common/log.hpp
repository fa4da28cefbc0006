#pragma once

#include <filesystem>
#include <string_view>

#include "common/result.hpp"
#include "common/text.hpp"

// The program's own log, as opposed to a job's. It is silent until opened.
namespace stoker::log {

Strings level_names();

// Writes to standard error and to `file`, which is rotated by size.
Result<> open(const std::filesystem::path& file, std::string_view level);

void debug(std::string_view message);
void info(std::string_view message);
void warn(std::string_view message);
void error(std::string_view message);

}  // namespace stoker::log
