#pragma once

#include "common/ordered_map.hpp"
#include "common/result.hpp"

namespace stoker::fetch {

// conda's environment.yml, or a text file of specs or of @EXPLICIT addresses.
struct EnvironmentFile {
  std::string name;
  Strings channels;
  Strings specs;
  Strings pip_requirements;
  StringMap variables{KeyCase::exact};
  std::string explicit_list;
};

// `file` decides the form, and is for messages.
Result<EnvironmentFile> parse_environment_file(std::string_view text, std::string_view file,
                                               bool on_windows);

// These two take the text of an environment.yml that has been parsed without error. The first puts
// `spec` in the place of each dependency on Python, or else adds it.
std::string with_python(std::string_view text, const std::string& spec);
std::string without_pip_requirements(std::string_view text);

// The channels that the text of a condarc lists.
Result<Strings> channels_in_condarc(std::string_view text, std::string_view file);

// Whether what pip installs for this line can change while the line does not: a file, a folder or
// an address.
bool refers_elsewhere(std::string_view requirement);

// Of a spec such as "conda-forge::python >=3.9".
std::string_view package_name_of(std::string_view spec);

}  // namespace stoker::fetch
