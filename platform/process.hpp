#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "common/async/task.hpp"
#include "common/ordered_map.hpp"
#include "common/result.hpp"
#include "platform/path.hpp"
#include "platform/process_id.hpp"
#include "platform/usage.hpp"

namespace stoker::platform {

enum class Stream : std::uint8_t { out, error };
// SIGINT, SIGTERM and SIGKILL. On Windows, Ctrl-C for the first, and else the Job Object ends.
enum class Urgency : std::uint8_t { interrupt, terminate, kill };

// Whatever was written to standard output before a piece of standard error is passed on before it.
// The bytes are valid during the call only.
using OutputHandler = std::function<void(Stream, std::string_view)>;

struct UserLink;

struct Command {
  Path program;
  Strings arguments;
  Path directory;
  StringMap environment;
  // On Windows, follows the arguments with no quoting added. cmd.exe has rules of its own.
  std::string verbatim_arguments;
  // The person who gives it its input, if any. An executor heeds it, and a ProcessTree does not.
  UserLink* user = nullptr;
};

// A started program and everything that it starts. It has no terminal, and its input is empty.
// After the object has gone, the processes live on and their output is discarded.
class ProcessTree {
 public:
  // `changed` is notified whenever one of the answers below may have changed.
  static Result<std::unique_ptr<ProcessTree>> start(EventLoop& loop, const Command& command,
                                                    OutputHandler on_output, Notifier& changed);
  virtual ~ProcessTree() = default;

  // Both are the first process's. Death by a signal gives 128 plus its number.
  [[nodiscard]] virtual std::int64_t pid() const = 0;
  [[nodiscard]] virtual std::optional<int> exit_code() const = 0;
  [[nodiscard]] virtual bool output_closed() const = 0;
  // Whether any process is left that a signal of this urgency could end. Needs adopt_orphans().
  [[nodiscard]] virtual bool any_left(Urgency urgency = Urgency::kill) const = 0;
  // Once the first process has ended.
  [[nodiscard]] virtual Usage usage() const = 0;

  virtual void signal(Urgency urgency) = 0;
  // Passes on what is in the pipes now, without waiting for more.
  virtual void drain_output() = 0;
};

// For a process that has no terminal to lose. On Windows it gives each later tree a hidden console
// that speaks UTF-8 and through which Ctrl-C reaches that tree alone. Without it, only a kill does.
void lend_consoles_to_trees();

// A process that can outlive this one. It is given a pipe for input and a file for output.
class DetachedProcess {
 public:
  static Result<std::unique_ptr<DetachedProcess>> start(EventLoop& loop, const Command& command,
                                                        const Path& output_file);
  virtual ~DetachedProcess() = default;  // Closes the pipe.

  [[nodiscard]] virtual ProcessId id() const = 0;
  // False if the process has stopped reading.
  virtual Task<bool> send(std::string_view bytes) = 0;
  virtual Task<int> wait() = 0;
};

}  // namespace stoker::platform
