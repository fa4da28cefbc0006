#include <exception>

#include "agent/cli/command_line.hpp"
#include "platform/console.hpp"

namespace stoker::cli {
namespace {

Result<int> run_program(const Strings& words) {
  try {
    return dispatch({run_command(), check_command(), eval_command(), start_command(),
                     submit_command(), jobs_command(), logs_command(), cancel_command(),
                     status_command(), drain_command(), worker_command()},
                    words);
  } catch (const std::exception& bug) {
    return internal_error(bug.what());
  }
}

}  // namespace
}  // namespace stoker::cli

int main(int argc, char** argv) {
  using namespace stoker;
  platform::prepare_console();
  const auto exit_code = cli::run_program({argv + std::min(argc, 1), argv + argc});
  if (exit_code) return *exit_code;
  platform::write_error(exit_code.error().report());
  return exit_code.error().fault == Fault::input ? cli::kExitBadInput : cli::kExitFailure;
}
