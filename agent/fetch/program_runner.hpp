#pragma once

#include <optional>

#include "platform/process.hpp"

namespace stoker::fetch {

// How often work that takes long says how far it has come.
inline constexpr Duration kProgressInterval = std::chrono::seconds(3);

// What the log shows of a program.
enum class Echo : std::uint8_t { everything, progress, nothing };

struct Invocation {
  std::string program;  // A path, or a name to look for on PATH.
  Strings arguments;
  Path directory;
  StringMap environment;  // On top of the runner's own.
  Echo echo = Echo::everything;
  bool runs_as_step = false;  // Where the job's steps run, with their PATH and variables.
};

// Runs the tools that bring code to this machine. In a job it logs them and heeds cancellation.
class ProgramRunner {
 public:
  virtual ~ProgramRunner() = default;

  [[nodiscard]] virtual std::optional<Path> find(std::string_view program) const = 0;
  // Without the folders that steps have added.
  [[nodiscard]] virtual std::optional<Path> find_for_runner(std::string_view program) const {
    return find(program);
  }
  // As a program would get it.
  [[nodiscard]] virtual std::string variable(std::string_view name) const = 0;
  virtual void say(std::string_view line) = 0;
  // Whether the job's steps run in a container, which has its own system and sees no layer.
  [[nodiscard]] virtual bool has_job_container() const { return false; }

  template <class T>
  Task<T> in_group(std::string title, Task<T> work) {
    say(concat("##[group]", title));
    auto result = co_await std::move(work);
    say("##[endgroup]");
    co_return result;
  }

  // Standard output without its last line ending. Failure includes any exit code but 0.
  Task<Result<std::string>> run(Invocation invocation);

 private:
  // Gives the exit code. The command's environment holds only the additions.
  virtual Task<Result<int>> execute(platform::Command command, Echo echo,
                                    const platform::OutputHandler& on_output) = 0;
  virtual Task<Result<int>> execute_as_step(platform::Command command, Echo echo,
                                            const platform::OutputHandler& on_output) {
    return execute(std::move(command), echo, on_output);
  }
};

// For use outside a job. It prints nothing.
class SilentRunner final : public ProgramRunner {
 public:
  SilentRunner(EventLoop& loop, StringMap environment)
      : loop_(loop), environment_(std::move(environment)) {}

  [[nodiscard]] std::optional<Path> find(std::string_view program) const override;
  [[nodiscard]] std::string variable(std::string_view name) const override {
    return environment_.get(name);
  }
  void say(std::string_view /*line*/) override {}
  // Whether Ctrl-C has ended a program, which a caller may have taken for a plain "no".
  [[nodiscard]] bool interrupted() const { return interrupted_; }

 private:
  Task<Result<int>> execute(platform::Command command, Echo echo,
                            const platform::OutputHandler& on_output) override;

  EventLoop& loop_;
  StringMap environment_;
  bool interrupted_ = false;
};

}  // namespace stoker::fetch
