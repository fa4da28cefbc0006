#include "agent/cli/command.hpp"
#include "agent/cli/commands/pause.hpp"

namespace stoker::cli {

std::vector<Command> all_commands() {
  return {run_command(),        check_command(),     eval_command(),     register_command(),
          remove_command(),     start_command(),     submit_command(),   jobs_command(),
          logs_command(),       why_command(),       stats_command(),    cancel_command(),
          shell_command(),      retry_command(),     continue_command(), status_command(),
          page_command(),       pause_command(),     resume_command(),   drain_command(),
          reload_command(),     artifacts_command(), service_command(),  doctor_command(),
          completion_command(), man_page_command(),  worker_command(),   network_command()};
}

std::vector<Command> documented_commands() {
  std::vector<Command> documented;
  for (auto& command : all_commands()) {
    auto leaves = command.subcommands.empty() ? std::vector{command} : command.subcommands;
    for (auto& leaf : leaves) {
      std::erase_if(leaf.options, [](const Option& option) { return option.help.empty(); });
      if (!leaf.summary.empty()) documented.push_back(std::move(leaf));
    }
  }
  return documented;
}

}  // namespace stoker::cli
