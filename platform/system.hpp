#pragma once

#include <string>
#include <string_view>

#include "common/ordered_map.hpp"
#include "common/result.hpp"
#include "platform/path.hpp"

namespace stoker::platform {

struct SystemFacts {
  std::string_view os;            // As GitHub spells it: Linux or Windows.
  std::string_view architecture;  // X86, X64, ARM or ARM64.
  KeyCase name_case;              // Of environment variables and file names.
  std::string_view path_variable;
  char path_separator;

  [[nodiscard]] bool is_windows() const { return os == "Windows"; }
};

const SystemFacts& system();
// Such as "Linux 6.1.0" or "Microsoft Windows 10.0.20348".
std::string system_version();
std::string host_name();
std::string user_name();

// This process's variables, in a map that compares names as the system does.
StringMap environment();

Result<Path> own_executable();
Result<Path> current_directory();
// Where this user's data goes when no --dir is given.
Path default_data_directory(const StringMap& environment);

}  // namespace stoker::platform
