#include "agent/fetch/tools/yaml_edit.hpp"

#include <algorithm>

#include "agent/expression/json_text.hpp"

namespace stoker::fetch {
namespace {

// Readers of YAML 1.1 take some more words for booleans.
bool reads_back_plain(const std::string& text) {
  const auto read = yaml::parse(text);
  return read && read->kind == yaml::Kind::string && read->text == text &&
         !contains(" y n yes no on off = ", concat(" ", to_lower(text), " "));
}

bool fits_on_a_line(const yaml::Node& node) {
  return node.items.empty() && node.entries.empty();
}

std::string write_yaml_leaf(const yaml::Node& node) {
  if (node.kind == yaml::Kind::sequence) return "[]";
  if (node.kind == yaml::Kind::mapping) return "{}";
  if (node.kind == yaml::Kind::null) return "null";
  if (node.kind != yaml::Kind::string || reads_back_plain(node.text)) return node.text;
  if (std::ranges::any_of(node.text, [](unsigned char c) { return c < ' '; }))
    return expression::to_json_text(Value(node.text));
  return concat("'", replace_all(node.text, "'", "''"), "'");
}

std::string write_yaml_block(const yaml::Node& node, const std::string& indent) {
  if (fits_on_a_line(node)) return concat(indent, write_yaml_leaf(node), "\n");
  const auto deeper = indent + "  ";
  std::string text;
  for (const auto& item : node.items)
    text += concat(indent, "- ", write_yaml_block(item, deeper).substr(deeper.size()));
  for (const auto& [key, value] : node.entries) {
    text += concat(indent, write_yaml_leaf(key), ":");
    text += fits_on_a_line(value) ? write_yaml_block(value, " ")
                                  : "\n" + write_yaml_block(value, deeper);
  }
  return text;
}

}  // namespace

yaml::Node yaml_string(std::string text) {
  return {.kind = yaml::Kind::string, .text = std::move(text)};
}

yaml::Node yaml_boolean(bool value) {
  return {.kind = yaml::Kind::boolean, .text = value ? "true" : "false"};
}

yaml::Node yaml_list(const Strings& texts) {
  yaml::Node list{.kind = yaml::Kind::sequence};
  for (const auto& text : texts) list.items.push_back(yaml_string(text));
  return list;
}

const yaml::Node* yaml_member(const yaml::Node& mapping, std::string_view key) {
  for (const auto& entry : mapping.entries) {
    if (entry.key.text == key) return &entry.value;
  }
  return nullptr;
}

Strings yaml_texts(const yaml::Node& mapping, std::string_view key) {
  Strings texts;
  const auto* list = yaml_member(mapping, key);
  if (list == nullptr) return texts;
  for (const auto& item : list->items) {
    if (item.is_scalar()) texts.push_back(item.text);
  }
  return texts;
}

void set_yaml_member(yaml::Node& mapping, std::string_view key, yaml::Node value) {
  mapping.kind = yaml::Kind::mapping;
  const auto known = std::ranges::find_if(
      mapping.entries, [&](const yaml::Entry& entry) { return entry.key.text == key; });
  if (known != mapping.entries.end()) {
    known->value = std::move(value);
  } else {
    mapping.entries.push_back({yaml_string(std::string(key)), std::move(value)});
  }
}

void erase_yaml_member(yaml::Node& mapping, std::string_view key) {
  std::erase_if(mapping.entries, [&](const yaml::Entry& entry) { return entry.key.text == key; });
}

std::string write_yaml(const yaml::Node& document) {
  return write_yaml_block(document, "");
}

}  // namespace stoker::fetch
