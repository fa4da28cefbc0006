#pragma once

#include <memory>
#include <string>

#include "common/ordered_map.hpp"
#include "platform/path.hpp"

namespace stoker {
class EventLoop;
}

namespace stoker::testing {

// It runs only while a test waits for something.
EventLoop& test_loop();

// A real child process. Each wait ends on an event, or fails the test after a generous time.
class Program {
 public:
  Program(const Path& executable, Strings arguments, const Path& directory,
          const StringMap& environment);
  Program(Program&&) noexcept;
  Program& operator=(Program&&) noexcept;
  ~Program();

  // Whether the text has appeared on either stream.
  bool wait_for(std::string_view text);
  // The exit code, or -1.
  int wait();

  void press_ctrl_c();

  [[nodiscard]] std::int64_t pid() const;
  // Both streams, so far.
  [[nodiscard]] const std::string& output() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

// All that this test has started, however it has detached itself, and that is still alive.
Strings names_of_survivors();
// Whether they all end by themselves.
bool wait_for_survivors();
void kill_survivors();

}  // namespace stoker::testing
