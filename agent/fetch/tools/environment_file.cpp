#include "agent/fetch/tools/environment_file.hpp"

#include <functional>

#include "agent/fetch/tools/yaml_edit.hpp"

namespace stoker::fetch {
namespace {

Result<Strings> texts_in(const yaml::Entry& entry) {
  const auto wrong = [&](const yaml::Node& node) {
    return input_error(concat('"', entry.key.text, "\" must be a list of texts"),
                       "Start each item with \"- \".")
        .at(node.position);
  };
  if (entry.value.kind != yaml::Kind::sequence && entry.value.kind != yaml::Kind::null)
    return wrong(entry.value);
  Strings texts;
  for (const auto& item : entry.value.items) {
    if (!item.is_scalar()) return wrong(item);
    texts.push_back(item.text);
  }
  return texts;
}

// A dependency that is a mapping: pip's list, or micromamba's "sel(linux): package".
Result<> read_section(const yaml::Entry& section, bool on_windows, EnvironmentFile& file) {
  const auto& key = section.key.text;
  if (key == "pip") {
    STOKER_LET(lines, texts_in(section));
    file.pip_requirements.insert(file.pip_requirements.end(), lines.begin(), lines.end());
  } else if (!key.starts_with("sel(") || !section.value.is_scalar()) {
    return input_error(concat("a dependency cannot be \"", key, ":\""),
                       "Write a package, or a list under \"pip:\".")
        .at(section.key.position);
  } else if (on_windows ? key == "sel(win)" : key == "sel(linux)" || key == "sel(unix)") {
    file.specs.push_back(section.value.text);
  }
  return success();
}

Result<> read_dependencies(const yaml::Entry& entry, bool on_windows, EnvironmentFile& file) {
  if (entry.value.kind != yaml::Kind::sequence) STOKER_TRY(texts_in(entry));
  for (const auto& item : entry.value.items) {
    if (!item.text.empty()) file.specs.push_back(item.text);
    for (const auto& section : item.entries) STOKER_TRY(read_section(section, on_windows, file));
  }
  return success();
}

Result<EnvironmentFile> parse_yaml(std::string_view text, bool on_windows) {
  STOKER_LET(root, yaml::parse(text));
  if (root.kind != yaml::Kind::mapping) {
    return input_error("an environment file must be a mapping",
                       "Give it \"dependencies:\" and a list.")
        .at(root.position);
  }
  EnvironmentFile file;
  for (const auto& entry : root.entries) {
    const auto& key = entry.key.text;
    if (key == "name") file.name = entry.value.text;
    if (key == "dependencies") STOKER_TRY(read_dependencies(entry, on_windows, file));
    if (key == "channels") {
      STOKER_LET(channels, texts_in(entry));
      file.channels = std::move(channels);
    }
    if (key != "variables") continue;
    for (const auto& [name, value] : entry.value.entries) file.variables.set(name.text, value.text);
  }
  return file;
}

std::string with_dependencies_edited(std::string_view text,
                                     const std::function<void(std::vector<yaml::Node>&)>& edit) {
  auto root = yaml::parse(text);
  if (!root) return std::string(text);
  auto list = yaml_list({});
  if (const auto* given = yaml_member(*root, "dependencies")) list.items = given->items;
  edit(list.items);
  set_yaml_member(*root, "dependencies", std::move(list));
  return write_yaml(*root);
}

}  // namespace

std::string with_python(std::string_view text, const std::string& spec) {
  return with_dependencies_edited(text, [&](std::vector<yaml::Node>& items) {
    bool is_replaced = false;
    for (auto& item : items) {
      if (!equals_ignoring_case(package_name_of(item.text), "python")) continue;
      item = yaml_string(spec);
      is_replaced = true;
    }
    if (!is_replaced) items.push_back(yaml_string(spec));
  });
}

std::string without_pip_requirements(std::string_view text) {
  return with_dependencies_edited(text, [](std::vector<yaml::Node>& items) {
    for (auto& item : items) {
      if (yaml_member(item, "pip") != nullptr) item = yaml_string("pip");
    }
  });
}

Result<EnvironmentFile> parse_environment_file(std::string_view text, std::string_view file,
                                               bool on_windows) {
  EnvironmentFile listed;
  for (const auto line : split_lines(text)) {
    if (trim(line) == "@EXPLICIT") return EnvironmentFile{.explicit_list = std::string(text)};
    if (const auto spec = trim(line.substr(0, line.find('#'))); !spec.empty())
      listed.specs.emplace_back(spec);
  }
  if (to_lower(file).ends_with(".txt")) return listed;
  auto parsed = parse_yaml(text, on_windows);
  if (!parsed) return parsed.error().in_file(file, text);
  return parsed;
}

Result<Strings> channels_in_condarc(std::string_view text, std::string_view file) {
  const auto root = yaml::parse(text);
  if (!root)
    return root.error().in_file(file);  // Not quoted: a channel's address may hold a token.
  for (const auto& entry : root->entries) {
    if (entry.key.text != "channels") continue;
    auto channels = texts_in(entry);
    if (!channels) return channels.error().in_file(file);
    return channels;
  }
  return Strings();
}

bool refers_elsewhere(std::string_view requirement) {
  requirement = trim(requirement);
  for (const auto* option : {"--index-url", "--extra-index-url", "-i ", "--pre"}) {
    if (requirement.starts_with(option)) return false;
  }
  return requirement.starts_with('-') || requirement.starts_with('.') ||
         requirement.ends_with(".whl") || requirement.ends_with(".gz") ||
         requirement.ends_with(".zip") ||
         requirement.find_first_of("/\\@$") != std::string_view::npos;
}

std::string_view package_name_of(std::string_view spec) {
  if (const auto halves = split_once(spec, "::")) spec = halves->after;
  return spec.substr(0, spec.find_first_of(" =<>!~["));
}

}  // namespace stoker::fetch
