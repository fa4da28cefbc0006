#include "agent/executor/environment.hpp"

namespace stoker {

std::string Environment::search_path_after(Strings folders) const {
  if (!search_path().empty()) folders.push_back(search_path());
  return join(folders, {&platform::system().path_separator, 1});
}

void Environment::prepend_to_path(const Strings& folders) {
  if (folders.empty()) return;
  const auto& system = platform::system();
  // A step may have written its own PATH, additions and all, to GITHUB_ENV.
  if (search_path().starts_with(join(folders, {&system.path_separator, 1}) + system.path_separator))
    return;
  set(system.path_variable, search_path_after(folders));
}

}  // namespace stoker
