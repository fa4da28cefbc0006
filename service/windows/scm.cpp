#include "service/windows/scm.hpp"

namespace stoker::service {

Error service_error(std::string_view action, const Instance& instance) {
  const auto code = ::GetLastError();
  const auto error =
      machine_error(concat("cannot ", action, " the service ", instance.service_name(), ": ",
                           platform::windows_error(code).message()));
  switch (code) {
    case ERROR_ACCESS_DENIED:
      return error.advising(
          "Run this in a terminal that was opened with \"Run as administrator\".");
    case ERROR_SERVICE_MARKED_FOR_DELETE:
      return error.advising("Close the Services window and Task Manager, and try again.");
    case ERROR_SERVICE_LOGON_FAILED:
      return error.advising(
          concat("Run ", instance.command("install"), " again with the current --password-file."));
    default: return error;
  }
}

Result<ServiceHandle> open_manager(const Instance& instance, DWORD access) {
  if (instance.is_users()) {
    return input_error("Windows has no services of a user's own",
                       "Leave out --user. With --account, the service runs as you.");
  }
  ServiceHandle manager(::OpenSCManagerW(nullptr, nullptr, access));
  if (!manager) return service_error("reach", instance);
  return manager;
}

Result<ServiceHandle> open_service(const Instance& instance, DWORD access) {
  STOKER_LET(manager, open_manager(instance, SC_MANAGER_CONNECT));
  const auto name = platform::widen(instance.service_name());
  ServiceHandle service(::OpenServiceW(manager.get(), name.c_str(), access));
  if (!service && ::GetLastError() != ERROR_SERVICE_DOES_NOT_EXIST)
    return service_error("open", instance);
  return service;
}

}  // namespace stoker::service
