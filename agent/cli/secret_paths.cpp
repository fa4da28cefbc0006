#include "agent/cli/secret_paths.hpp"

#include <algorithm>

#include "platform/files.hpp"

namespace stoker::cli {

Strings secret_files_of(const Arguments& arguments) {
  auto files = arguments.all(kEarlierSecretFiles);
  for (const auto& name : arguments.all("--secret-file")) {
    auto file = platform::resolve(name).string();
    if (std::ranges::count(files, file) == 0) files.push_back(std::move(file));
  }
  return files;
}

}  // namespace stoker::cli
