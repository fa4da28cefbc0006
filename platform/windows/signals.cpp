#include "platform/signals.hpp"

#include <atomic>
#include <mutex>
#include <set>

#include "common/async/task.hpp"
#include "platform/windows/handle_watch.hpp"
#include "platform/windows/stop_requests.hpp"

namespace stoker::platform {
namespace {

// A semaphore for each StopSignals, so that two quick requests count as two.
struct Listeners {
  std::mutex mutex;
  std::set<HANDLE> semaphores;
  LONG unheard = 0;
  std::atomic<bool> keys_are_ours = false;
};

Listeners& listeners() {
  static auto& instance = *new Listeners;  // A handler's thread may outlast main().
  return instance;
}

bool anyone_listens() {
  const std::scoped_lock lock(listeners().mutex);
  return !listeners().semaphores.empty();
}

BOOL WINAPI on_console_event(DWORD event) {
  const bool is_key = event == CTRL_C_EVENT || event == CTRL_BREAK_EVENT;
  // A service and its workers hear of any user's logging off.
  if (event == CTRL_LOGOFF_EVENT || (is_key && listeners().keys_are_ours)) return TRUE;
  if (!anyone_listens()) return FALSE;
  request_stop();
  // When the console closes, the process is ended as soon as this returns, or after some seconds.
  if (!is_key) ::Sleep(INFINITE);
  return TRUE;
}

void handle_console_events() {
  ::SetConsoleCtrlHandler(on_console_event, FALSE);
  ::SetConsoleCtrlHandler(on_console_event, TRUE);
}

}  // namespace

void request_stop() {
  const std::scoped_lock lock(listeners().mutex);
  if (listeners().semaphores.empty()) ++listeners().unheard;
  for (HANDLE semaphore : listeners().semaphores) ::ReleaseSemaphore(semaphore, 1, nullptr);
}

void ignore_console_keys() {
  listeners().keys_are_ours = true;
  handle_console_events();
}

struct StopSignals::State {
  Handle semaphore;
  HandleWatch watch;
};

StopSignals::StopSignals(EventLoop& loop, std::function<void()> on_stop)
    : state_(std::make_shared<State>()) {
  {
    const std::scoped_lock lock(listeners().mutex);
    state_->semaphore = Handle(
        ::CreateSemaphoreW(nullptr, std::exchange(listeners().unheard, 0), MAXLONG, nullptr));
    listeners().semaphores.insert(state_->semaphore.get());
  }
  state_->watch = {loop.context(), state_->semaphore.duplicate(), HandleWatch::Times::always,
                   std::move(on_stop)};
  handle_console_events();
}

StopSignals::~StopSignals() {
  const std::scoped_lock lock(listeners().mutex);
  listeners().semaphores.erase(state_->semaphore.get());
}

}  // namespace stoker::platform
