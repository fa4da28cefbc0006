#pragma once

#include "common/ordered_map.hpp"
#include "common/yaml.hpp"
#include "platform/path.hpp"

namespace stoker::fetch {

// All beside its command line that decides what conda, mamba or pip installs.
struct CondaSettings {
  std::string for_conda;  // Either may hold a secret, and is only to be hashed.
  std::string for_pip;
  // These say that the result can change while the texts do not.
  bool names_local_channel = false;
  bool pip_uses_local_files = false;
  bool moves_environments = false;  // Out of `environments`, below.
};

// From the `variables` of a program of the installation at `root`, and the files that it would
// read. `given` is all else that it is given, in which it may expand variables.
CondaSettings read_conda_settings(const StringMap& variables, const Path& root,
                                  const Path& environments, std::string_view given);

// Of a channel, or of a spec that names a channel or a file.
bool is_on_this_machine(std::string_view channel);
// Whether an address in the text has a password or a token.
bool has_credentials(std::string_view text);

// The account's home, as conda finds it.
Path home_in(const StringMap& variables);
// What the account's condarc and mambarc say about reaching the servers, such as a mirror.
yaml::Node read_mirror_settings(const Path& home);
// Null if it cannot be read.
yaml::Node read_condarc(const Path& file);

}  // namespace stoker::fetch
