#include "service/linux/unit.hpp"

#include <algorithm>

#include "common/ordered_map.hpp"
#include "common/text/unicode.hpp"

namespace stoker::service {
namespace {

constexpr std::string_view kTemplate =
#include "unit_template.inc"
    ;

constexpr std::string_view kJobUserFlag = " --job-user ";

// Every setting expands %x.
std::string in_quotes(std::string_view text) {
  const auto escaped = replace_all(replace_all(text, "\\", "\\\\"), "\"", "\\\"");
  return concat('"', replace_all(escaped, "%", "%%"), '"');
}

// A command line also expands $NAME.
std::string argument(const Path& path) {
  return replace_all(in_quotes(path.string()), "$", "$$");
}

std::string command_for(const Installation& installation, std::string_view verb) {
  // systemd refuses these in a program's own path, though not in its arguments.
  const bool needs_shell =
      installation.executable.string().find_first_of("\"'\\$") != std::string::npos;
  return concat(needs_shell ? R"(/bin/sh -c 'exec "$$0" "$$@"' )" : "",
                argument(installation.executable), " ", verb, " --dir ",
                argument(installation.directory));
}

// In one pass, because a path may itself hold "${...}".
std::string fill_in(std::string_view text, const StringMap& values) {
  std::string filled;
  while (const auto opening = split_once(text, "${")) {
    const auto closing = split_once(opening->after, "}").value_or(Halves());
    filled.append(opening->before).append(values.get(closing.before));
    text = closing.after;
  }
  return filled.append(text);
}

}  // namespace

Result<std::string> unit_for(const Instance& instance, const Installation& installation) {
  for (const auto& path : {installation.executable.string(), installation.directory.string()}) {
    if (std::ranges::any_of(path, [](unsigned char c) { return c < ' ' || c == 0x7F; }) ||
        find_invalid_utf8(path) != std::string::npos) {
      return input_error(concat("systemd cannot take the path ", to_valid_utf8(path)),
                         "Choose one that is UTF-8 and has no control character.");
    }
  }
  return fill_in(kTemplate,
                 {{"INSTANCE", instance.name().empty() ? "" : concat(" (", instance.name(), ")")},
                  {"MOUNTS", in_quotes(installation.directory.string())},
                  {"COMMAND", concat(command_for(installation, "start"),
                                     installation.job_user.empty() ? "" : kJobUserFlag,
                                     installation.job_user)},
                  {"RELOAD", command_for(installation, "reload")},
                  {"USER", instance.is_users() ? "" : concat("User=", installation.account)},
                  {"TARGET", instance.is_users() ? "default.target" : "multi-user.target"}});
}

Path directory_in_unit(std::string_view unit) {
  for (const auto line : split_lines(unit)) {
    const auto halves =
        line.starts_with("ExecStart=") ? split_once(line, " start --dir ") : std::nullopt;
    if (!halves) continue;
    const auto word = halves->after;
    const bool is_quoted = word.starts_with('"');
    std::string path;
    for (std::size_t i = is_quoted ? 1 : 0; i < word.size() && word[i] != (is_quoted ? '"' : ' ');
         ++i) {
      if (contains("\\%$", word.substr(i, 1)) && i + 1 < word.size()) ++i;
      path += word[i];
    }
    return path;
  }
  return {};
}

std::string job_user_in_unit(std::string_view unit) {
  for (const auto line : split_lines(unit)) {
    const auto flag =
        line.starts_with("ExecStart=") ? line.rfind(kJobUserFlag) : std::string_view::npos;
    if (flag != std::string_view::npos && !line.ends_with('"'))
      return std::string(line.substr(flag + kJobUserFlag.size()));
  }
  return {};
}

std::string shell_word(std::string_view word) {
  const auto is_plain = [](char c) {
    return is_letter(c) || is_digit(c) || contains("/._-", {&c, 1});
  };
  if (std::ranges::all_of(word, is_plain)) return std::string(word);
  return concat("'", replace_all(word, "'", R"('\'')"), "'");
}

}  // namespace stoker::service
