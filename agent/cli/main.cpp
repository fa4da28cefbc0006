#include <exception>

#include "agent/cli/command_line.hpp"
#include "platform/console.hpp"
#include "platform/descriptor_limit.hpp"

namespace stoker::cli {
namespace {

Result<int> run_program(const Strings& words) {
  try {
    return dispatch(all_commands(), words);
  } catch (const std::exception& bug) {
    return internal_error(bug.what());
  }
}

}  // namespace
}  // namespace stoker::cli

int main(int argc, char** argv) {
  using namespace stoker;
  platform::prepare_console();
  // For jobs too: .NET does this for the official runner, whose steps inherit it.
  platform::raise_descriptor_limit();
  const auto exit_code = cli::run_program(platform::program_arguments(argc, argv));
  if (exit_code) return *exit_code;
  platform::write_error(exit_code.error().report());
  return exit_code.error().fault == Fault::input ? cli::kExitBadInput : cli::kExitFailure;
}
