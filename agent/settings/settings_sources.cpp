#include <algorithm>

#include "agent/queue/registration_folders.hpp"
#include "agent/settings/settings.hpp"
#include "common/text/suggestion.hpp"
#include "common/text/unicode.hpp"
#include "common/yaml.hpp"
#include "platform/files.hpp"
#include "platform/system.hpp"

namespace stoker::daemon {
namespace {

constexpr std::string_view kDirectoryVariable = "STOKER_DIR";

Result<std::string> read_if_present(const Path& file) {
  if (!platform::path_exists(file)) return std::string();
  STOKER_LET(bytes, platform::read_file(file, yaml::kLargestDocument));
  return decode_text(bytes);
}

// .path and .env, as the official runner reads them: no quotes, comments or expansion.
// Gives the text of .env.
Result<std::string> apply_runner_files(const Path& directory, StringMap& environment) {
  STOKER_LET(path, read_if_present(directory / ".path"));
  if (!trim(path).empty())
    environment.set(platform::system().path_variable, std::string(trim(path)));
  STOKER_LET(variables, read_if_present(directory / ".env"));
  for (const auto line : split_lines(variables)) {
    const auto pair = split_once(line, "=");
    if (!pair || pair->before.empty()) continue;
    if (pair->after.empty()) {
      environment.erase(pair->before);
    } else {
      environment.set(pair->before, std::string(pair->after));
    }
  }
  return variables;
}

// If .env sets the variable, points there. The line is not quoted: the file holds tokens.
Error locate_variable(const Error& error, std::string_view name, std::string_view dotenv,
                      const Path& directory) {
  const auto offset = concat("\n", dotenv).rfind(concat("\n", name, "="));
  if (offset == std::string::npos) return error;
  return error.at(position_at(dotenv, offset)).in_file((directory / ".env").string());
}

// Other variables that start with STOKER_ may well be the user's own.
Result<> refuse_misspelt_variables(const StringMap& environment) {
  constexpr std::string_view kPrefix = "STOKER_";
  Strings known{"DIR"};
  for (const auto& setting : all_settings()) known.push_back(to_upper(setting.name));
  for (const auto& [variable, value] : environment) {
    if (!variable.starts_with(kPrefix)) continue;
    const auto name = variable.substr(kPrefix.size());
    if (const auto* meant = likely_meaning(name, known); meant != nullptr && *meant != name) {
      return input_error(concat("unknown setting ", variable, " in the environment"),
                         concat("Did you mean ", kPrefix, *meant, "?"));
    }
  }
  return success();
}

Result<OrderedMap<yaml::Node>> entries_in(std::string_view text) {
  STOKER_LET(root, yaml::parse(text));
  if (root.kind != yaml::Kind::mapping && root.kind != yaml::Kind::null) {
    return input_error("the settings must be a mapping", "Write lines such as \"slots: 2\".")
        .at(root.position);
  }
  Strings names;
  for (const auto& setting : all_settings()) names.emplace_back(setting.name);
  OrderedMap<yaml::Node> entries;
  for (const auto& [key, value] : root.entries) {
    if (std::ranges::count(names, key.text) == 0) {
      return input_error(concat("unknown setting \"", key.text, '"'), suggest(key.text, names))
          .at(key.position);
    }
    if (!value.is_scalar()) {
      return input_error(concat("the setting \"", key.text, "\" takes one value"),
                         "Write no list or mapping here.")
          .at(value.position);
    }
    if (value.kind != yaml::Kind::null) entries.set(key.text, value);
  }
  return entries;
}

http::NetworkSettings network_in(const StringMap& environment) {
  const auto either_case = [&](std::string_view name) {
    return environment.get(environment.get(name).empty() ? to_upper(name) : std::string(name));
  };
  return {either_case("https_proxy"), either_case("http_proxy"), either_case("no_proxy")};
}

struct Given {
  std::string source;
  std::string text;
};

std::optional<Given> given_outside_file(const Setting& setting, const StringMap& flags,
                                        const StringMap& environment) {
  if (const auto* text = flags.find(setting.name)) return Given{setting.flag(), *text};
  const auto variables = concat(setting.variable(), " ", setting.official_variables);
  for (const auto variable : split(trim(variables), ' ')) {
    if (const auto& text = environment.get(variable); !text.empty())
      return Given{std::string(variable), text};
  }
  return std::nullopt;
}

// `so_far` has the settings that come before it.
std::string default_of(const Setting& setting, const Settings& so_far) {
  if (setting.name != "work_dir") return std::string(setting.default_value);
  if (!so_far.job_user.empty()) return so_far.directory.string() + "-work";
  const auto registered = queue::registered_work_folder(so_far.directory);
  return registered.empty() ? std::string(setting.default_value) : registered;
}

}  // namespace

Path data_directory(std::string_view flag, const StringMap& environment) {
  const std::string_view given =
      flag.empty() ? std::string_view(environment.get(kDirectoryVariable)) : flag;
  return platform::resolve(given.empty() ? platform::default_data_directory(environment)
                                         : Path(given));
}

Result<Settings> load_settings(const Path& directory, const StringMap& flags,
                               StringMap environment) {
  STOKER_LET(dotenv, apply_runner_files(directory, environment));
  STOKER_TRY(refuse_misspelt_variables(environment));
  const auto file = (directory / "stoker.yml").string();
  STOKER_LET(text, read_if_present(file));
  const auto entries = entries_in(text);
  if (!entries) return entries.error().in_file(file, text);
  STOKER_LET(here, platform::current_directory());

  Settings settings{.directory = directory, .worker = {.network = network_in(environment)}};
  for (const auto& setting : all_settings()) {
    if (const auto given = given_outside_file(setting, flags, environment)) {
      const auto applied = setting.apply(settings, given->text, here);
      if (!applied)
        return locate_variable(applied.error().during(given->source), given->source, dotenv,
                               directory);
      continue;
    }
    const auto* node = entries->find(setting.name);
    const auto usual = default_of(setting, settings);
    const auto applied = setting.apply(settings, node != nullptr ? node->text : usual, directory);
    if (applied) continue;
    const auto error = applied.error().during(setting.name);
    if (node == nullptr) return error;
    // A proxy's line is not quoted: it may hold a password.
    return error.at(node->position).in_file(file, setting.value_name == "URL" ? "" : text);
  }
  auto& worker = settings.worker;
  if (worker.work_directory.empty())
    return input_error("work_dir is empty", "Name a folder, or leave it out.");
  if (worker.tool_cache.empty())
    worker.tool_cache = (Path(worker.work_directory) / "_tool").string();
  if (worker.cache_directory.empty())
    worker.cache_directory = (Path(worker.work_directory) / "_cache").string();
  worker.externals = (directory / "externals").string();
  for (const auto& name : environment.keys()) {
    if (to_upper(name).starts_with(kRunnerInputPrefix)) environment.erase(name);
  }
  settings.environment = std::move(environment);
  return settings;
}

}  // namespace stoker::daemon
