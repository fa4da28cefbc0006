#include "platform/system.hpp"

#include <pwd.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "platform/files.hpp"

namespace stoker::platform {
namespace {

utsname kernel_names() {
  utsname names{};
  ::uname(&names);
  return names;
}

std::string_view architecture() {
  const auto names = kernel_names();
  const std::string_view machine = names.machine;
  if (machine == "x86_64") return "X64";
  if (machine == "aarch64") return "ARM64";
  if (machine.starts_with("arm")) return "ARM";
  if (machine.ends_with("86")) return "X86";
  static const std::string kOther = to_upper(machine);
  return kOther;
}

}  // namespace

const SystemFacts& system() {
  static const SystemFacts kFacts{.os = "Linux",
                                  .architecture = architecture(),
                                  .name_case = KeyCase::exact,
                                  .path_variable = "PATH",
                                  .path_separator = ':'};
  return kFacts;
}

std::string system_version() {
  return concat("Linux ", std::string(kernel_names().release));
}

std::string host_name() {
  return kernel_names().nodename;
}

std::string user_name() {
  const auto* account = ::getpwuid(::geteuid());
  return account != nullptr ? account->pw_name : std::to_string(::geteuid());
}

StringMap environment() {
  StringMap variables(KeyCase::exact);
  for (char** entry = environ; *entry != nullptr; ++entry) {
    if (const auto pair = split_once(*entry, "=")) {
      variables.set(pair->before, std::string(pair->after));
    }
  }
  return variables;
}

Result<Path> own_executable() {
  std::error_code error;
  auto path = std::filesystem::read_symlink("/proc/self/exe", error);
  if (error) return file_error("read", "/proc/self/exe", error).advising("Mount /proc.");
  return path;
}

Result<Path> current_directory() {
  std::error_code error;
  auto path = std::filesystem::current_path(error);
  if (error) return file_error("use", "the current folder", error);
  return path;
}

Path default_data_directory(const StringMap& environment) {
  if (const Path data = environment.get("XDG_DATA_HOME"); data.is_absolute())
    return data / "stoker";
  Path home = environment.get("HOME");
  if (home.empty()) {
    const auto* account = ::getpwuid(::geteuid());
    home = account != nullptr ? account->pw_dir : "/";
  }
  return home / ".local/share/stoker";
}

}  // namespace stoker::platform
