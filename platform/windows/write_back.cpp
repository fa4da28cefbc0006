#include "platform/write_back.hpp"

#include "platform/windows/win32.hpp"

namespace stoker::platform {

// The time of the start would not do: it moves whenever the clock is set.
std::string boot_id() {
  DWORD count = 0;
  DWORD size = sizeof(count);
  const auto status = ::RegGetValueW(
      HKEY_LOCAL_MACHINE,
      L"SYSTEM\\CurrentControlSet\\Control\\Session Manager\\Memory Management\\PrefetchParameters",
      L"BootId", RRF_RT_REG_DWORD, nullptr, &count, &size);
  return status == ERROR_SUCCESS ? std::to_string(count) : std::string();
}

bool finish_write_back(const Path& /*file*/) {
  return true;
}

}  // namespace stoker::platform
