#include "platform/linux/spawn.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>

#include "platform/start_error.hpp"

namespace stoker::platform {
namespace {

// Linux allows 128 KiB for one variable, and says only "Argument list too long".
std::string advice_for(int error, const StringMap& environment) {
  if (error != E2BIG || environment.empty()) return {};
  const auto& [name, value] = *std::ranges::max_element(
      environment, {}, [](const auto& variable) { return variable.second.size(); });
  return concat("The largest environment variable is ", name, ", with ", value.size(),
                " bytes. Pass large values in a file.");
}

}  // namespace

std::vector<char*> null_terminated(Strings& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (auto& string : strings) pointers.push_back(string.data());
  pointers.push_back(nullptr);
  return pointers;
}

Strings assignments_of(const StringMap& environment) {
  Strings variables;
  variables.reserve(environment.size());
  for (const auto& [name, value] : environment) variables.push_back(concat(name, '=', value));
  return variables;
}

// posix_spawn, because fork takes time in proportion to our memory.
Result<pid_t> spawn(const Command& command, const StandardStreams& streams) {
  Strings arguments{command.program.string()};
  arguments.insert(arguments.end(), command.arguments.begin(), command.arguments.end());
  auto variables = assignments_of(command.environment);

  posix_spawn_file_actions_t actions;
  ::posix_spawn_file_actions_init(&actions);
  ::posix_spawn_file_actions_adddup2(&actions, streams.input, STDIN_FILENO);
  ::posix_spawn_file_actions_adddup2(&actions, streams.output, STDOUT_FILENO);
  ::posix_spawn_file_actions_adddup2(&actions, streams.error, STDERR_FILENO);
  // A session's leader takes the first terminal that it opens for its own.
  if (streams.terminal != nullptr)
    ::posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, streams.terminal, O_RDWR, 0);
  ::posix_spawn_file_actions_addclosefrom_np(&actions, STDERR_FILENO + 1);
  ::posix_spawn_file_actions_addchdir_np(&actions, command.directory.c_str());

  posix_spawnattr_t attributes;
  ::posix_spawnattr_init(&attributes);
  sigset_t signals;
  sigemptyset(&signals);
  ::posix_spawnattr_setsigmask(&attributes, &signals);
  sigfillset(&signals);
  ::posix_spawnattr_setsigdefault(&attributes, &signals);
  ::posix_spawnattr_setflags(&attributes,
                             POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);

  pid_t pid = 0;
  const int error =
      ::posix_spawn(&pid, command.program.c_str(), &actions, &attributes,
                    null_terminated(arguments).data(), null_terminated(variables).data());
  ::posix_spawnattr_destroy(&attributes);
  ::posix_spawn_file_actions_destroy(&actions);
  if (error == 0) return pid;
  return start_error(command, {error, std::generic_category()})
      .advising(advice_for(error, command.environment));
}

}  // namespace stoker::platform
