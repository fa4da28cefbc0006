#include "platform/terminal.hpp"

#include "common/async/off_loop.hpp"
#include "platform/windows/win32.hpp"

#include <array>

namespace stoker::platform {
namespace {

std::string next_key_unless_set(const Handle& alarm) {
  HANDLE input = ::GetStdHandle(STD_INPUT_HANDLE);
  const std::array<HANDLE, 2> watched{alarm.get(), input};
  while (::WaitForMultipleObjects(2, watched.data(), FALSE, INFINITE) == WAIT_OBJECT_0 + 1) {
    INPUT_RECORD record{};
    DWORD count = 0;
    if (!::ReadConsoleInputW(input, &record, 1, &count)) break;
    const auto& key = record.Event.KeyEvent;
    if (record.EventType == KEY_EVENT && key.bKeyDown && key.uChar.UnicodeChar != 0)
      return narrow({&key.uChar.UnicodeChar, 1});
  }
  return {};
}

}  // namespace

bool can_lend_input() {
  return false;
}

bool is_in_foreground() {
  return true;
}

WindowSize own_window() {
  return {};
}

Task<std::string> read_input(StopToken& stop) {
  const Handle alarm(::CreateEventW(nullptr, TRUE, FALSE, nullptr));
  const StopCallback ring(&stop, [&] { ::SetEvent(alarm.get()); });
  co_return co_await off_loop([&] { return next_key_unless_set(alarm); });
}

// read_input() takes a console's events, which come at once and unshown in any mode.
TerminalMode::TerminalMode(Kind /*kind*/) {
  ::FlushConsoleInputBuffer(::GetStdHandle(STD_INPUT_HANDLE));
}

WindowWatch::WindowWatch(EventLoop& /*loop*/, std::function<void()> /*on_resize*/) {}

}  // namespace stoker::platform
