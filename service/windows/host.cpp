#include "service/host.hpp"

#include <array>
#include <mutex>

#include "platform/windows/stop_requests.hpp"
#include "service/windows/event_log.hpp"
#include "service/windows/scm.hpp"

namespace stoker::service {
namespace {

using namespace std::chrono_literals;

// A service that is stopping must show progress, or it is taken to hang.
constexpr Duration kProgressInterval = 10s;
constexpr DWORD kWaitHintMilliseconds = 60'000;

class Service final : public platform::ServiceHost {
 public:
  Service(std::string_view name, const Daemon& daemon) : name_(name), daemon_(daemon) {}

  Result<> run() {
    static Service* running = nullptr;  // The manager passes its entry point nothing of ours.
    running = this;
    auto name = platform::widen(name_);
    const std::array<SERVICE_TABLE_ENTRYW, 2> table{
        {{name.data(), [](DWORD, wchar_t**) { running->serve(); }}, {}}};
    if (!::StartServiceCtrlDispatcherW(table.data())) {
      return input_error("--service is for the Windows service manager alone",
                         "Leave it out, or run \"stoker service start\".");
    }
    const std::scoped_lock lock(mutex_);
    return outcome_;
  }

  void report(Phase phase, std::string_view /*status*/) override {
    enter(phase == Phase::serving ? SERVICE_RUNNING : SERVICE_STOP_PENDING);
  }

  [[nodiscard]] Duration heartbeat_interval() const override {
    const std::scoped_lock lock(mutex_);
    return status_.dwCurrentState == SERVICE_STOP_PENDING ? kProgressInterval : Duration();
  }

  [[nodiscard]] bool can_make_way() const override { return true; }

  Result<> make_way(const Path& /*program*/, const Strings& /*arguments*/) override {
    const std::scoped_lock lock(mutex_);  // So that run() does not return meanwhile.
    status_.dwCurrentState = SERVICE_STOPPED;
    ::SetServiceStatus(handle_, &status_);
    ::TerminateProcess(::GetCurrentProcess(), 0);
    return platform::cannot("end the daemon");
  }

  void show(log::Level level, std::string_view message) override {
    if (level != log::Level::debug) write_event(name_, level, message);
  }

 private:
  void serve() {
    handle_ = ::RegisterServiceCtrlHandlerExW(platform::widen(name_).c_str(), on_control, this);
    enter(SERVICE_START_PENDING);
    const auto outcome = daemon_(*this);
    if (!outcome) write_event(name_, log::Level::error, outcome.error().report());

    const std::scoped_lock lock(mutex_);
    if (!outcome) {
      // Recovery actions follow only an end that was not announced.
      const bool permanent = outcome.error().fault == Fault::input;
      if (!permanent && status_.dwCurrentState != SERVICE_STOP_PENDING) ::ExitProcess(1);
      status_.dwWin32ExitCode = ERROR_SERVICE_SPECIFIC_ERROR;
      status_.dwServiceSpecificExitCode = permanent ? 2 : 1;
    }
    outcome_ = outcome;
    status_.dwCurrentState = SERVICE_STOPPED;
    status_.dwControlsAccepted = 0;
    ::SetServiceStatus(handle_, &status_);
  }

  static DWORD WINAPI on_control(DWORD control, DWORD /*event*/, void* /*data*/, void* self) {
    if (control == SERVICE_CONTROL_INTERROGATE) return NO_ERROR;
    if (control != SERVICE_CONTROL_STOP && control != SERVICE_CONTROL_PRESHUTDOWN)
      return ERROR_CALL_NOT_IMPLEMENTED;
    // Only once: a second request would cancel the jobs.
    if (static_cast<Service*>(self)->enter(SERVICE_STOP_PENDING)) platform::request_stop();
    return NO_ERROR;
  }

  // Whether that is a change. There is no way back from stopping.
  bool enter(DWORD state) {
    const std::scoped_lock lock(mutex_);
    const auto before = status_.dwCurrentState;
    if (before == SERVICE_STOPPED || (before == SERVICE_STOP_PENDING && state != before))
      return false;
    const bool running = state == SERVICE_RUNNING;
    status_.dwCurrentState = state;
    status_.dwControlsAccepted =
        state == SERVICE_START_PENDING ? 0 : SERVICE_ACCEPT_STOP | SERVICE_ACCEPT_PRESHUTDOWN;
    status_.dwCheckPoint = running ? 0 : status_.dwCheckPoint + 1;
    status_.dwWaitHint = running ? 0 : kWaitHintMilliseconds;
    ::SetServiceStatus(handle_, &status_);
    return state != before;
  }

  std::string name_;
  const Daemon& daemon_;
  SERVICE_STATUS_HANDLE handle_ = nullptr;
  mutable std::mutex mutex_;
  SERVICE_STATUS status_{.dwServiceType = SERVICE_WIN32_OWN_PROCESS};
  Result<> outcome_;
};

}  // namespace

Result<> run_hosted(std::string_view service_name, const Daemon& daemon) {
  if (!service_name.empty()) return Service(service_name, daemon).run();
  platform::ServiceHost terminal;
  return daemon(terminal);
}

}  // namespace stoker::service
