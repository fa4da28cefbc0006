#include "platform/finished_program.hpp"

#include "platform/process.hpp"
#include "platform/programs.hpp"
#include "platform/system.hpp"

namespace stoker::platform {
namespace {

constexpr std::size_t kMostKept = std::size_t{1024} * 1024;

Task<> wait_for_end(const ProcessTree& tree, Notifier& changed, Deadline deadline) {
  while (!tree.exit_code() && Clock::now() < deadline) co_await changed.wait(deadline);
}

}  // namespace

std::string FinishedProgram::complaint() const {
  const auto lines = split_lines(trim(trim(errors).empty() ? output : errors));
  return lines.empty() ? concat("exit code ", exit_code) : std::string(trim(lines.back()));
}

Result<FinishedProgram> run_to_end(std::string_view name, Strings arguments,
                                   const StringMap& environment, Duration limit) {
  const auto program = find_program(name, environment.get(system().path_variable));
  if (!program) return machine_error(concat(name, " was not found"));

  FinishedProgram finished;
  const auto collect = [&](Stream stream, std::string_view bytes) {
    auto& kept = stream == Stream::out ? finished.output : finished.errors;
    if (kept.size() < kMostKept) kept += bytes;
  };
  EventLoop loop;
  Notifier changed;
  const Command command{*program, std::move(arguments), program->parent_path(), environment};
  STOKER_LET(tree, ProcessTree::start(loop, command, collect, changed));
  loop.run(wait_for_end(*tree, changed, deadline_for(limit)));
  tree->drain_output();
  if (const auto exit_code = tree->exit_code()) {
    finished.exit_code = *exit_code;
    return finished;
  }
  tree->signal(Urgency::kill);
  return machine_error(concat(name, " did not end within ", format_duration(limit)));
}

}  // namespace stoker::platform
