#include "agent/worker/output/annotations.hpp"

#include <limits>

#include "platform/files.hpp"

namespace stoker::worker {
namespace {

constexpr std::size_t kLargestGitConfig = std::size_t{1024} * 1024;

// A missing start takes the end's value and the reverse. A reversed pair goes.
void repair_range(int& start, int& end) {
  if (start == 0) start = end;
  if (end == 0) end = start;
  if (end < start) start = end = 0;
}

bool names_repository(std::string_view config, const Repository& repository) {
  const auto scheme = split_once(repository.server_url, "://");
  const auto web = concat("url = ", repository.server_url, "/", repository.name);
  const auto ssh = concat("url = git@", scheme ? scheme->after : "", ":", repository.name, ".git");
  for (const auto line : split_lines(config)) {
    if (equals_ignoring_case(trim(line), web) || equals_ignoring_case(trim(line), ssh)) return true;
  }
  return false;
}

}  // namespace

int parse_ordinal(std::string_view text) {
  const auto number = parse_integer(text).value_or(0);
  return number > 0 && number <= std::numeric_limits<int>::max() ? static_cast<int>(number) : 0;
}

Annotation annotation_from_command(Severity severity, std::string message,
                                   const StringMap& properties, const Path& workspace) {
  const auto number = [&](std::string_view key) {
    return parse_ordinal(trim(properties.get(key)));
  };
  Annotation annotation{
      severity,       std::move(message), properties.get("title"), properties.get("file"),
      number("line"), number("endLine"),  number("col"),           number("endColumn")};
  const bool spans_lines =
      annotation.line != 0 && annotation.end_line != 0 && annotation.line != annotation.end_line;
  repair_range(annotation.line, annotation.end_line);
  repair_range(annotation.column, annotation.end_column);
  if (annotation.line == 0 || spans_lines) annotation.column = annotation.end_column = 0;

  if (const Path file = annotation.file;
      file.is_absolute() && platform::is_inside(file, workspace)) {
    annotation.file = file.lexically_normal().lexically_relative(workspace).generic_string();
  }
  return annotation;
}

std::string path_in_checkout(const Path& file, const Repository& repository) {
  const auto whole = file.lexically_normal();
  if (!platform::is_file(whole)) return {};
  for (auto folder = whole.parent_path(); folder.has_relative_path();
       folder = folder.parent_path()) {
    const auto config = platform::read_file(folder / ".git" / "config", kLargestGitConfig);
    if (!config) continue;
    return names_repository(*config, repository) ? whole.lexically_relative(folder).generic_string()
                                                 : "";
  }
  return {};
}

}  // namespace stoker::worker
