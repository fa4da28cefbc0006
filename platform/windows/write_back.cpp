#include "platform/write_back.hpp"

#include "common/text/text.hpp"
#include "platform/last_shutdown.hpp"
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

std::optional<MomentOfBoot> last_shutdown() {
  // It is a FILETIME, which counts from 1601.
  constexpr std::int64_t kTicksInSecond = 10'000'000;
  constexpr std::int64_t kSecondsBefore1970 = 11'644'473'600;
  std::int64_t ticks = 0;
  DWORD size = sizeof(ticks);
  const auto status =
      ::RegGetValueW(HKEY_LOCAL_MACHINE, L"SYSTEM\\CurrentControlSet\\Control\\Windows",
                     L"ShutdownTime", RRF_RT_REG_BINARY, nullptr, &ticks, &size);
  const auto boot = parse_integer(boot_id());
  if (status != ERROR_SUCCESS || size != sizeof(ticks) || !boot) return std::nullopt;
  return MomentOfBoot{std::to_string(*boot - 1), ticks / kTicksInSecond - kSecondsBefore1970};
}

bool finish_write_back(const Path& /*file*/) {
  return true;
}

}  // namespace stoker::platform
