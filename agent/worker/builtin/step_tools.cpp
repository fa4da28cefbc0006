#include "agent/worker/builtin/step_tools.hpp"

#include "agent/worker/step_process.hpp"
#include "platform/programs.hpp"

namespace stoker::worker {

std::optional<Path> StepTools::find(std::string_view program) const {
  return platform::find_program(program, step_.job.search_path());
}

// A tool's output is never taken for commands: it may quote a commit's message or a file's name.
Task<Result<int>> StepTools::execute(platform::Command command, bool quiet,
                                     const platform::OutputHandler& on_output) {
  struct Stream {
    journal::LineSplitter splitter;
    std::size_t hidden = 0;
  };
  std::array<Stream, 2> streams;
  const auto logger_for = [&](Stream& stream) {
    return [&](const journal::Line& line) { step_.job.journal.log("", line, stream.hidden); };
  };
  const platform::OutputHandler pass_on = [&](platform::Stream which, std::string_view bytes) {
    auto& stream = streams.at(static_cast<std::size_t>(which));
    if (!quiet) stream.splitter.feed(bytes, logger_for(stream));
    on_output(which, bytes);
  };
  command.environment = step_.process_environment(command.environment);
  auto exit_code = co_await supervise(step_, command, pass_on);
  for (auto& stream : streams) stream.splitter.finish(logger_for(stream));
  co_return exit_code;
}

}  // namespace stoker::worker
