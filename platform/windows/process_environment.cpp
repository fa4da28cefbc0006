// Windows has no call for another process's environment, so it is read from that one's memory.
#include "common/text/text.hpp"
#include "platform/process_list.hpp"
#include "platform/windows/job_object.hpp"

#include <winternl.h>

#include <algorithm>

namespace stoker::platform {
namespace {

constexpr std::size_t kLargestEnvironment = std::size_t{8} * 1024 * 1024;

// Offsets in the PEB and in RTL_USER_PROCESS_PARAMETERS, which have not changed since Windows
// Vista.
struct Layout {
  std::size_t pointer_size;
  std::uintptr_t parameters;
  std::uintptr_t environment;
};
constexpr Layout kLayout32{4, 0x10, 0x48};
constexpr Layout kLayout64{8, 0x20, 0x80};

bool read_memory(const Handle& process, std::uintptr_t address, void* into, std::size_t size) {
  return ::ReadProcessMemory(process.get(), reinterpret_cast<void*>(address), into, size,
                             nullptr) != 0;
}

std::uintptr_t address_of_environment(const Handle& process) {
  // A 32-bit process on a 64-bit system has a second PEB, and that is the one it uses.
  std::uintptr_t peb = 0;
  ::NtQueryInformationProcess(process.get(), ProcessWow64Information, &peb, sizeof(peb), nullptr);
  const auto& layout = peb != 0 || sizeof(void*) == 4 ? kLayout32 : kLayout64;
  if (peb == 0) {
    PROCESS_BASIC_INFORMATION basics{};
    ::NtQueryInformationProcess(process.get(), ProcessBasicInformation, &basics, sizeof(basics),
                                nullptr);
    peb = reinterpret_cast<std::uintptr_t>(basics.PebBaseAddress);
  }
  std::uintptr_t parameters = 0;
  std::uintptr_t environment = 0;
  if (read_memory(process, peb + layout.parameters, &parameters, layout.pointer_size))
    read_memory(process, parameters + layout.environment, &environment, layout.pointer_size);
  return environment;
}

// Page by page, up to the empty entry that ends it.
std::wstring environment_of(const Handle& process) {
  constexpr std::size_t kPage = 4096;
  constexpr std::wstring_view kEnd(L"\0\0", 2);
  std::wstring block;
  auto address = address_of_environment(process);
  while (address != 0 && block.size() < kLargestEnvironment) {
    const auto size = kPage - address % kPage;
    std::wstring page(kPage, L'\0');
    if (!read_memory(process, address, page.data(), size)) break;
    const auto known = block.size();
    block.append(page, 0, size / sizeof(wchar_t));
    const auto end = block.find(kEnd, known - std::min<std::size_t>(known, 1));
    if (end != std::wstring::npos) return block.substr(0, end);
    address += size;
  }
  return block;
}

}  // namespace

std::optional<std::string> variable_of(const ProcessId& id, std::string_view name) {
  const auto process = open_process(id, PROCESS_QUERY_INFORMATION | PROCESS_VM_READ);
  const auto block = process ? narrow(environment_of(process)) : "";
  for (const auto entry : split(block, '\0')) {
    const auto pair = split_once(entry, "=");
    if (pair && equals_ignoring_case(pair->before, name)) return std::string(pair->after);
  }
  return std::nullopt;
}

}  // namespace stoker::platform
