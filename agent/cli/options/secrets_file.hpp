#pragma once

#include "agent/cli/command.hpp"
#include "common/ordered_map.hpp"
#include "common/result.hpp"

namespace stoker::cli {

// Reads NAME=value lines as in a .env file: comments, "export", and quoted values, which may span
// lines. An error has a position, and never quotes the text.
Result<StringMap> parse_secrets(std::string_view text);

// Stands among the options of a run that is repeated. Those files are not read, but stay private.
inline constexpr std::string_view kEarlierSecretFiles = "earlier-secret-files";

// Whole paths of what no job may get a copy of.
Strings secret_files_of(const Arguments& arguments);

}  // namespace stoker::cli
