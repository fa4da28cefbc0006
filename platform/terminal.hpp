#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>

#include "common/async/stop_token.hpp"

// This process's own terminal, for lending it to a program that runs elsewhere.
namespace stoker::platform {

struct WindowSize {
  std::uint16_t rows = 0;
  std::uint16_t columns = 0;

  bool operator==(const WindowSize&) const = default;
};

// Whether programs can be given a terminal, or any input at all. Not on Windows.
bool can_lend_input();
// False for a shell's background job, which reading its terminal would stop.
bool is_in_foreground();
WindowSize own_window();

// What standard input has next. Empty at its end, or after a stop. On Windows, a console's next
// key.
Task<std::string> read_input(StopToken& stop);

// While it lives, the terminal gives each key at once, and does not show it.
class TerminalMode {
 public:
  enum class Kind : std::uint8_t {
    keys,  // What was typed before is dropped, and Ctrl-C still interrupts.
    raw,   // Every byte passes unchanged, both ways.
  };

  explicit TerminalMode(Kind kind);

 private:
  std::shared_ptr<void> restorer_;
};

// While it lives, calls `on_resize` when the window has changed its size.
class WindowWatch {
 public:
  WindowWatch(EventLoop& loop, std::function<void()> on_resize);

 private:
  std::shared_ptr<void> watcher_;
};

}  // namespace stoker::platform
