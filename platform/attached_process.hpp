#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "platform/process.hpp"
#include "platform/terminal.hpp"

namespace stoker::platform {

// Between a program and the person who uses it. Whoever changes a member notifies `changed`.
struct UserLink {
  std::optional<WindowSize> window;  // Without one, the program gets pipes and no terminal.
  std::string typed;                 // What the program has yet to take.
  bool has_input_ended = false;
  bool is_behind = false;  // The person's side has no room for more output.
  Notifier changed;
};

// A program that is given input, through a terminal of its own or a pipe. On Windows its input is
// empty. Nothing here waits: `changed` is notified when a call is worth making again.
class AttachedProcess {
 public:
  static Result<std::unique_ptr<AttachedProcess>> start(EventLoop& loop, const Command& command,
                                                        std::optional<WindowSize> window,
                                                        Notifier& changed);
  virtual ~AttachedProcess() = default;

  [[nodiscard]] virtual std::optional<int> exit_code() const = 0;
  // Some of what it has printed. A terminal gives both streams as the first.
  virtual std::string read(Stream stream) = 0;
  // Gives how much it has taken. One that has closed its input takes all.
  virtual std::size_t write(std::string_view bytes) = 0;
  virtual void close_input() = 0;
  virtual void resize(WindowSize window) = 0;

  // As when a terminal's window is closed.
  virtual void hang_up() = 0;
  // With all that is still in its session.
  virtual void kill() = 0;
};

}  // namespace stoker::platform
