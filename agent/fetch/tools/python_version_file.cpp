#include "agent/fetch/tools/python_version_file.hpp"

#define TOML_EXCEPTIONS 0
#define TOML_ENABLE_FORMATTERS 0
#define TOML_ENABLE_WINDOWS_COMPAT 0
// A malformed file can reach one of its assertions before it is refused. Under NDEBUG they become
// promises to the optimiser.
#undef NDEBUG
#define TOML_ASSERT(condition) static_cast<void>(0)
#include <toml++/toml.h>

namespace stoker::fetch {
namespace {

// The string at the dotted key `preferred` if the file has `decisive`, and else at `other`.
Result<Strings> version_in_toml(std::string_view text, std::string_view file_name,
                                std::string_view decisive, std::string_view preferred,
                                std::string_view other) {
  const auto parsed = toml::parse(text);
  if (!parsed) {
    const auto place = parsed.error().source().begin;
    return input_error(concat("it is not valid TOML: ", parsed.error().description()),
                       "Correct the file, or set python-version.")
        .at({static_cast<int>(place.line), static_cast<int>(place.column)})
        .in_file(file_name, text);
  }
  const auto& table = parsed.table();
  const auto* value = table.at_path(table.at_path(decisive) ? preferred : other).as_string();
  return value == nullptr ? Strings() : Strings{value->get()};
}

}  // namespace

Result<Strings> python_versions_in(std::string_view text, std::string_view file_name) {
  if (file_name.ends_with(".toml"))
    return version_in_toml(text, file_name, "project", "project.requires-python",
                           "tool.poetry.dependencies.python");
  if (contains(file_name, "Pipfile"))
    return version_in_toml(text, file_name, "requires.python_full_version",
                           "requires.python_full_version", "requires.python_version");

  const bool lists_tools = contains(file_name, ".tool-versions");
  Strings versions;
  for (auto line : split_lines(text)) {
    line = trim(line.substr(0, line.find('#')));
    if (!lists_tools) {
      // pyenv writes "3.10/envs/name" for a virtual environment.
      if (!line.empty()) versions.emplace_back(line.substr(0, line.find('/')));
    } else if (const auto end = line.find_first_of(" \t");
               end != std::string_view::npos && line.substr(0, end) == "python") {
      line = trim(line.substr(end));
      return Strings{std::string(line.substr(0, line.find_first_of(" \t")))};
    }
  }
  return versions;
}

}  // namespace stoker::fetch
