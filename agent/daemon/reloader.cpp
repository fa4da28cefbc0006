#include "agent/daemon/reloader.hpp"

#include "platform/process.hpp"
#include "platform/process_list.hpp"
#include "platform/system.hpp"

namespace stoker::daemon {
namespace {

constexpr Duration kLongestCheck = std::chrono::seconds(30);

}  // namespace

// The folder that the daemon was started in may have been removed or renamed since.
platform::Command Reloader::successor() const {
  platform::Command command{host_.executable(), invocation_.arguments, invocation_.folder,
                            platform::environment()};
  if (const auto here = platform::current_directory(); here && *here == invocation_.folder)
    return command;
  command.arguments.insert(command.arguments.end(), {"--started-in", invocation_.folder.string()});
  command.directory = host_.executable().root_path();
  return command;
}

Task<Result<>> Reloader::check() {
  if (invocation_.arguments.empty() || !service_.can_make_way())
    co_return input_error("this daemon cannot be reloaded",
                          "It is for one job only, or on Windows not a service.");
  auto command = successor();
  command.arguments.emplace_back("--check");
  std::string output;
  const platform::OutputHandler keep = [&](platform::Stream, std::string_view bytes) {
    output += bytes;
  };
  Notifier changed;
  STOKER_CO_LET(process, platform::ProcessTree::start(loop_, command, keep, changed));
  const auto deadline = after(kLongestCheck);
  while (!(process->exit_code() && process->output_closed()) && Clock::now() < deadline)
    co_await changed.wait(deadline);
  // Not as a tree, which would take in the workers that have started since.
  for (const auto& child : platform::descendants()) {
    if (!process->exit_code() && child.id.pid == process->pid())
      STOKER_CO_TRY(platform::kill_process(child.id));
  }
  if (process->exit_code() != 0)
    co_return input_error(
        concat("the daemon goes on as it was, because a new one could not start:\n", trim(output)));
  if (supervisor_.draining() || supervisor_.leaving())
    co_return input_error("the daemon is stopping or being reloaded already", "Wait for that.");
  co_return success();
}

Task<> Reloader::take_over() {
  log::info(concat("Reloading, with ", supervisor_.jobs().size(), " job(s) running on"));
  co_await supervisor_.leave();
  co_await recorder_.flush();
  co_await supervisor_.leave();  // An offer may have come meanwhile.
  relay_.flush();
  const auto command = successor();
  // A stop that came meanwhile would be forgotten.
  const auto made =
      supervisor_.draining() ? success() : service_.make_way(command.program, command.arguments);
  if (!made) log::error(made.error().during("Cannot reload").one_line());
  supervisor_.drain();
}

}  // namespace stoker::daemon
