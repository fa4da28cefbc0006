#include "platform/system.hpp"

#include "platform/files.hpp"
#include "platform/windows/win32.hpp"

#include <lmcons.h>

#include <array>

extern "C" LONG NTAPI RtlGetVersion(OSVERSIONINFOW*);  // NOLINT(readability-identifier-naming)

namespace stoker::platform {
namespace {

std::string_view architecture() {
  SYSTEM_INFO facts{};
  ::GetNativeSystemInfo(&facts);
  switch (facts.wProcessorArchitecture) {
    case PROCESSOR_ARCHITECTURE_AMD64: return "X64";
    case PROCESSOR_ARCHITECTURE_ARM64: return "ARM64";
    case PROCESSOR_ARCHITECTURE_ARM: return "ARM";
    default: return "X86";
  }
}

}  // namespace

const SystemFacts& system() {
  static const SystemFacts kFacts{.os = "Windows",
                                  .architecture = architecture(),
                                  .name_case = KeyCase::ignored,
                                  .path_variable = "Path",
                                  .path_separator = ';'};
  return kFacts;
}

std::string system_version() {
  OSVERSIONINFOW version{.dwOSVersionInfoSize = sizeof(version)};
  ::RtlGetVersion(&version);
  return concat("Microsoft Windows ", version.dwMajorVersion, ".", version.dwMinorVersion, ".",
                version.dwBuildNumber);
}

std::string host_name() {
  std::array<wchar_t, MAX_COMPUTERNAME_LENGTH + 1> name{};
  DWORD size = name.size();
  ::GetComputerNameW(name.data(), &size);
  return narrow(name.data());
}

std::string user_name() {
  std::array<wchar_t, UNLEN + 1> name{};
  DWORD size = name.size();
  ::GetUserNameW(name.data(), &size);
  return narrow(name.data());
}

StringMap environment() {
  StringMap variables(KeyCase::ignored);
  wchar_t* block = ::GetEnvironmentStringsW();
  for (const wchar_t* next = block; *next != L'\0'; next += std::wcslen(next) + 1) {
    // Entries such as "=C:=C:\x" are cmd.exe's notes of each drive's current folder.
    const auto entry = narrow(next);
    if (const auto pair = split_once(entry, "="); pair && !pair->before.empty())
      variables.set(pair->before, std::string(pair->after));
  }
  ::FreeEnvironmentStringsW(block);
  return variables;
}

Result<Path> own_executable() {
  const Path path = filled_by(
      [](wchar_t* buffer, DWORD size) { return ::GetModuleFileNameW(nullptr, buffer, size); });
  if (path.empty()) return cannot("find this program's own file");
  return path;
}

Result<Path> current_directory() {
  return resolve(".");
}

Path default_data_directory(const StringMap& environment) {
  if (const Path data = environment.get("LOCALAPPDATA"); data.is_absolute()) return data / "stoker";
  return Path(environment.get("USERPROFILE")) / "AppData" / "Local" / "stoker";
}

}  // namespace stoker::platform
