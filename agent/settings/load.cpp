#include "agent/settings/load.hpp"

#include <algorithm>
#include <optional>

#include "agent/settings/table.hpp"
#include "common/text/suggestion.hpp"
#include "common/text/unicode.hpp"
#include "common/yaml.hpp"
#include "platform/files.hpp"
#include "platform/system.hpp"

namespace stoker::settings {
namespace {

constexpr std::string_view kDirectoryVariable = "STOKER_DIR";

Result<std::string> read_if_present(const Path& file) {
  if (!platform::path_exists(file)) return std::string();
  STOKER_LET(bytes, platform::read_file(file, yaml::kLargestDocument));
  return decode_text(bytes);
}

// .path and .env, as the official runner reads them: no quotes, comments or expansion. An empty
// value unsets the name.
StringMap variables_in(std::string_view path, std::string_view dotenv) {
  StringMap variables(platform::system().name_case);
  if (!trim(path).empty()) variables.set(platform::system().path_variable, std::string(trim(path)));
  for (const auto line : split_lines(dotenv)) {
    if (const auto pair = split_once(line, "="); pair && !pair->before.empty())
      variables.set(pair->before, std::string(pair->after));
  }
  return variables;
}

void apply_variables(const StringMap& variables, StringMap& environment) {
  for (const auto& [name, value] : variables) {
    if (value.empty()) {
      environment.erase(name);
    } else {
      environment.set(name, value);
    }
  }
}

void drop_runner_inputs(StringMap& environment) {
  for (const auto& name : environment.keys()) {
    if (to_upper(name).starts_with(kRunnerInputPrefix)) environment.erase(name);
  }
}

// stoker's own settings are not meant for jobs, and a proxy's may hold a password.
StringMap meant_for_jobs(const StringMap& variables) {
  StringMap meant(variables.key_case());
  apply_variables(variables, meant);
  drop_runner_inputs(meant);
  for (const auto& setting : all_settings()) meant.erase(setting.variables().front());
  return meant;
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
    if (std::ranges::count(known, name) > 0) continue;
    if (const auto* meant = likely_meaning(name, known)) {
      return input_error(concat("unknown setting ", variable, " in the environment"),
                         concat("Did you mean ", kPrefix, *meant, "?"));
    }
  }
  return success();
}

Result<> check_shape(const Setting& setting, const yaml::Node& value) {
  if (value.is_scalar()) return success();
  if (!setting.target.is_list) {
    return input_error(concat("the setting \"", setting.name, "\" takes one value"),
                       "Write no list or mapping here.")
        .at(value.position);
  }
  const auto nested = std::ranges::find_if_not(value.items, &yaml::Node::is_scalar);
  if (value.kind == yaml::Kind::sequence && nested == value.items.end()) return success();
  return input_error(concat("the setting \"", setting.name, "\" takes a list of plain values"),
                     "Write [one, two], and quote a value that has a colon and a space in it.")
      .at(nested == value.items.end() ? value.position : nested->position);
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
    const auto known = std::ranges::find(all_settings(), key.text, &Setting::name);
    if (known == all_settings().end()) {
      return input_error(concat("unknown setting \"", key.text, '"'), suggest(key.text, names))
          .at(key.position);
    }
    STOKER_TRY(check_shape(*known, value));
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
  for (const auto& variable : setting.variables()) {
    if (const auto& text = environment.get(variable); !text.empty()) return Given{variable, text};
  }
  return std::nullopt;
}

// A list that is one line has commas between its items.
Written with_items(const Setting& setting, Written value) {
  if (!setting.target.is_list || value.text.empty()) return value;
  for (const auto item : split(value.text, ','))
    value.items.push_back({std::string(trim(item)), value.base, value.position});
  return value;
}

Written written_in_file(const Setting& setting, const yaml::Node* node, const Path& base) {
  if (node == nullptr)
    return with_items(
        setting, {.text = std::string(setting.default_value), .base = base, .is_default = true});
  if (node->is_scalar()) return with_items(setting, {node->text, base, node->position});
  Written list{"none", base, node->position};
  Strings texts;
  for (const auto& item : node->items) {
    list.items.push_back({item.text, base, item.position});
    texts.push_back(item.text);
  }
  if (!texts.empty()) list.text = join(texts, ",");
  return list;
}

}  // namespace

Path data_directory(std::string_view flag, const StringMap& environment) {
  const std::string_view given =
      flag.empty() ? std::string_view(environment.get(kDirectoryVariable)) : flag;
  return platform::resolve(given.empty() ? platform::default_data_directory(environment)
                                         : Path(given));
}

Result<Settings> load(const Sources& sources) {
  const auto& directory = sources.directory;
  STOKER_LET(path, read_if_present(directory / ".path"));
  STOKER_LET(dotenv, read_if_present(directory / ".env"));
  const auto variables = variables_in(path, dotenv);
  auto environment = sources.environment;
  apply_variables(variables, environment);
  STOKER_TRY(refuse_misspelt_variables(environment));
  const auto file = (directory / "stoker.yml").string();
  STOKER_LET(text, read_if_present(file));
  const auto entries = entries_in(text);
  if (!entries) return entries.error().in_file(file, text);
  STOKER_LET(here, sources.base.empty() ? platform::current_directory() : sources.base);

  Settings all{.directory = directory};
  all.worker.runner_directory = directory.string();
  all.worker.externals = (directory / "externals").string();
  all.worker.isolation.environment = meant_for_jobs(variables);
  // What their rows fall back on.
  all.worker.work_directory = sources.registered_work_folder;
  all.worker.network = network_in(environment);

  for (const auto& setting : all_settings()) {
    if (const auto given = given_outside_file(setting, sources.flags, environment)) {
      const auto applied = setting.target.apply(all, with_items(setting, {given->text, here}));
      if (applied) continue;
      return locate_variable(applied.error().during(given->source), given->source, dotenv,
                             directory);
    }
    const auto value = written_in_file(setting, entries->find(setting.name), directory);
    const auto applied = setting.target.apply(all, value);
    if (applied) continue;
    const auto error = applied.error().during(setting.name).at(value.position);
    if (value.is_default) return error;
    // A proxy's line is not quoted: it may hold a password.
    return error.in_file(file, setting.value_name == "URL" ? "" : text);
  }
  drop_runner_inputs(environment);
  all.environment = std::move(environment);
  return all;
}

}  // namespace stoker::settings
