#include "agent/fetch/tools/python_version_file.hpp"

#include "common/ordered_map.hpp"

namespace stoker::fetch {
namespace {

// TOML's one-line strings, by their dotted keys. That is all of TOML that these files need.
StringMap strings_in_toml(std::string_view text) {
  StringMap strings(KeyCase::exact);
  std::string table;
  std::string_view open_quotes;
  for (auto line : split_lines(text)) {
    line = trim(line);
    const bool is_inside_text = !open_quotes.empty();
    for (const std::string_view quotes : {R"(""")", "'''"}) {
      const auto first = line.find(quotes);
      if (first == std::string_view::npos || first != line.rfind(quotes)) continue;
      if (!is_inside_text || open_quotes == quotes) open_quotes = is_inside_text ? "" : quotes;
    }
    if (is_inside_text) continue;
    if (line.starts_with('[')) table = concat(trim(line.substr(1, line.find(']') - 1)), ".");
    const auto pair = split_once(line, "=");
    const auto value = pair ? trim(pair->after) : "";
    if (!value.starts_with('"') && !value.starts_with('\'')) continue;
    strings.set(table + replace_all(trim(pair->before), "\"", ""),
                std::string(value.substr(1, value.find(value.front(), 1) - 1)));
  }
  return strings;
}

Strings first_of(const StringMap& strings, const Strings& keys) {
  for (const auto& key : keys) {
    if (const auto* value = strings.find(key)) return {*value};
  }
  return {};
}

}  // namespace

Strings python_versions_in(std::string_view text, std::string_view file_name) {
  if (file_name.ends_with(".toml"))
    return first_of(strings_in_toml(text),
                    {"project.requires-python", "tool.poetry.dependencies.python"});
  if (contains(file_name, "Pipfile"))
    return first_of(strings_in_toml(text),
                    {"requires.python_full_version", "requires.python_version"});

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
      return {std::string(line.substr(0, line.find_first_of(" \t")))};
    }
  }
  return versions;
}

}  // namespace stoker::fetch
