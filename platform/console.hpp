#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "common/result.hpp"

namespace stoker {
class EventLoop;
}  // namespace stoker

namespace stoker::platform {

// Call first in main. Afterwards the three standard streams are open, and writing to a closed pipe
// is an error instead of the end of the process.
void prepare_console();

// As UTF-8, and without the program's own name.
std::vector<std::string> program_arguments(int argc, char** argv);

// Both block, and neither buffers.
Result<> write_output(std::string_view text);
void write_error(std::string_view text);

// Blocks until standard input has given a whole line. The writer must send nothing after it.
Result<std::string> read_input_line();

bool output_is_terminal();
bool input_is_terminal();
// The same from a terminal, without its line ending. A secret is not shown as it is typed.
enum class Echo : std::uint8_t { on, off };
Result<std::string> ask(std::string_view prompt, Echo echo);

// While it lives, calls `on_closed` once the other end of the standard input pipe is closed.
class InputWatch {
 public:
  InputWatch(EventLoop& loop, std::function<void()> on_closed);
  ~InputWatch();

 private:
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace stoker::platform
