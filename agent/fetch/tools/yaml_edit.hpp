#pragma once

#include "common/text/text.hpp"
#include "common/yaml.hpp"

// For conda's files, which the actions read, change and write again.
namespace stoker::fetch {

yaml::Node yaml_string(std::string text);
yaml::Node yaml_boolean(bool value);
yaml::Node yaml_list(const Strings& texts);

// Null if the mapping has no such key.
const yaml::Node* yaml_member(const yaml::Node& mapping, std::string_view key);
// The scalars of the list under that key.
Strings yaml_texts(const yaml::Node& mapping, std::string_view key);
// A key that is there keeps its place.
void set_yaml_member(yaml::Node& mapping, std::string_view key, yaml::Node value);
void erase_yaml_member(yaml::Node& mapping, std::string_view key);

// In block style.
std::string write_yaml(const yaml::Node& document);

}  // namespace stoker::fetch
