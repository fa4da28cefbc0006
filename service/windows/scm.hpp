#pragma once

#include "platform/windows/win32.hpp"
#include "service/manager.hpp"

#include <winsvc.h>

// The service control manager.
namespace stoker::service {

struct ServiceCloser {
  void operator()(SC_HANDLE handle) const { ::CloseServiceHandle(handle); }
};
using ServiceHandle = std::unique_ptr<std::remove_pointer_t<SC_HANDLE>, ServiceCloser>;

Result<ServiceHandle> open_manager(const Instance& instance, DWORD access);
// Null if it is not installed.
Result<ServiceHandle> open_service(const Instance& instance, DWORD access);

// For the last error, with advice where there is some.
Error service_error(std::string_view action, const Instance& instance);

}  // namespace stoker::service
