#include "service/manager.hpp"

#include <algorithm>

#include "platform/windows/command_line.hpp"
#include "platform/windows/job_object.hpp"
#include "service/windows/scm.hpp"

namespace stoker::service {
namespace {

SERVICE_STATUS_PROCESS query(const ServiceHandle& service) {
  SERVICE_STATUS_PROCESS now{.dwCurrentState = SERVICE_STOPPED};
  DWORD size = 0;
  ::QueryServiceStatusEx(service.get(), SC_STATUS_PROCESS_INFO, reinterpret_cast<BYTE*>(&now),
                         sizeof(now), &size);
  return now;
}

// Asked again and again, as sc.exe and Start-Service do.
SERVICE_STATUS_PROCESS wait_while(const ServiceHandle& service, DWORD state) {
  constexpr DWORD kLongestPause = 500;
  for (DWORD pause = 20;; pause = std::min(2 * pause, kLongestPause)) {
    if (const auto now = query(service); now.dwCurrentState != state) return now;
    ::Sleep(pause);
  }
}

Status::State state_of(const SERVICE_STATUS_PROCESS& now) {
  if (now.dwCurrentState == SERVICE_START_PENDING) return Status::State::starting;
  if (now.dwCurrentState == SERVICE_STOP_PENDING) return Status::State::stopping;
  if (now.dwCurrentState != SERVICE_STOPPED) return Status::State::running;
  const bool clean = now.dwWin32ExitCode == 0 || now.dwWin32ExitCode == ERROR_SERVICE_NEVER_STARTED;
  return clean ? Status::State::stopped : Status::State::failed;
}

std::string where_to_look(const Instance& instance) {
  return concat("See the source ", instance.service_name(), " in Event Viewer's Application log.");
}

Result<ServiceHandle> open_installed(const Instance& instance, DWORD access) {
  STOKER_LET(service, open_service(instance, access | SERVICE_QUERY_STATUS));
  if (!service) return instance.not_installed();
  return std::move(service);
}

}  // namespace

Result<std::optional<Status>> status_of(const Instance& instance) {
  STOKER_LET(service, open_service(instance, SERVICE_QUERY_STATUS | SERVICE_QUERY_CONFIG));
  if (!service) return std::optional<Status>();
  constexpr DWORD kLargestConfiguration = 8192;  // As Windows documents it.
  std::vector<std::byte> room(kLargestConfiguration);
  auto* configuration = reinterpret_cast<QUERY_SERVICE_CONFIGW*>(room.data());
  if (DWORD size = 0;
      !::QueryServiceConfigW(service.get(), configuration, kLargestConfiguration, &size))
    return service_error("read", instance);

  const auto now = query(service);
  Status status{.state = state_of(now),
                .starts_at_boot = configuration->dwStartType == SERVICE_AUTO_START,
                .pid = now.dwCurrentState == SERVICE_STOPPED ? 0 : now.dwProcessId,
                .account = platform::narrow(configuration->lpServiceStartName)};
  const auto words = platform::words_of(platform::narrow(configuration->lpBinaryPathName));
  if (!words.empty()) status.executable = words.front();
  if (const auto flag = std::ranges::find(words, "--dir"); words.end() - flag > 1)
    status.directory = flag[1];
  if (status.state == Status::State::failed) status.detail = where_to_look(instance);
  return std::optional(std::move(status));
}

Result<> start(const Instance& instance) {
  STOKER_LET(service, open_installed(instance, SERVICE_START));
  wait_while(service, SERVICE_STOP_PENDING);
  if (!::StartServiceW(service.get(), 0, nullptr) &&
      ::GetLastError() != ERROR_SERVICE_ALREADY_RUNNING) {
    // We have the right to start it, so it is the service's account that lacks one.
    const bool denied = ::GetLastError() == ERROR_ACCESS_DENIED;
    const auto error = service_error("start", instance);
    return denied
               ? error.advising("Its account may not run stoker.exe. Copy that to Program Files.")
               : error;
  }
  if (wait_while(service, SERVICE_START_PENDING).dwCurrentState != SERVICE_STOPPED)
    return success();
  return machine_error(concat("the service ", instance.service_name(), " did not start"),
                       where_to_look(instance));
}

Result<> stop(const Instance& instance) {
  STOKER_LET(service, open_installed(instance, SERVICE_STOP));
  const auto before = wait_while(service, SERVICE_START_PENDING);
  if (before.dwCurrentState == SERVICE_STOPPED) return success();
  const auto daemon = platform::open_process(before.dwProcessId);
  SERVICE_STATUS unused{};
  if (!::ControlService(service.get(), SERVICE_CONTROL_STOP, &unused) &&
      ::GetLastError() != ERROR_SERVICE_NOT_ACTIVE &&
      ::GetLastError() != ERROR_SERVICE_CANNOT_ACCEPT_CTRL) {
    return service_error("stop", instance);
  }
  if (daemon) ::WaitForSingleObject(daemon.get(), INFINITE);
  wait_while(service, SERVICE_RUNNING);
  wait_while(service, SERVICE_STOP_PENDING);
  return success();
}

// Only on Linux can jobs run as another account.
std::string job_user_in(const Path& /*directory*/) {
  return {};
}

Result<> act_as(const std::string& /*job_user*/, StringMap& /*environment*/) {
  return success();
}

}  // namespace stoker::service
