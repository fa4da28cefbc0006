// What steps in tests need of coreutils and FIFOs, on every system. Its folder is on their PATH.
// Under Wine, bash can start a program only through `exec`.
//
//   open, wait           Adds a token to the gate in $BOX, or waits for one and takes it.
//   linger [FILE]        Opens the gate and never ends. It holds FILE open meanwhile.
//   trap                 Says that it is ready, and ends when it is interrupted.
//   detach [-i] WORD...  Leaves another puppet behind; with -i, without the job's variables.
//   words WORD...        Prints its arguments.
//
// A copy named "sleep" never ends, and one named "node" prints its arguments.
#include <algorithm>
#include <fstream>

#include "platform/console.hpp"
#include "platform/doorbell.hpp"
#include "platform/files.hpp"
#include "platform/process.hpp"
#include "platform/signals.hpp"
#include "platform/system.hpp"
#include "tests/e2e/gate.hpp"

namespace stoker::testing {
namespace {

Result<> detach(EventLoop& loop, Strings words, const Path& box) {
  auto environment = platform::environment();
  if (words.at(0) == "-i") {
    words.erase(words.begin());
    for (const auto& name : environment.keys()) {
      if (name.starts_with("RUNNER_") || name.starts_with("GITHUB_")) environment.erase(name);
    }
  }
  STOKER_LET(self, platform::own_executable());
  STOKER_TRY(platform::DetachedProcess::start(loop, {self, words, box, environment},
                                              box / "out" / "detached"));
  return success();
}

Result<> play(const std::string& role, const Strings& words) {
  EventLoop loop;
  Notifier woken;
  const Path box = platform::environment().get("BOX");
  if (role == "words") return platform::write_output(concat("> [", join(words, "] ["), "]\n"));
  if (role == "detach") return detach(loop, words, box);
  if (role == "open") return open_gate_in(box, loop);
  if (role == "wait") return pass_gate_in(box, loop);
  if (role == "trap") {
    const platform::StopSignals signals(loop, [&] { woken.notify(); });
    STOKER_TRY(platform::write_output("puppet is ready\n"));
    loop.run(woken.wait_past(0));
    return platform::write_output("> interrupted\n");
  }
  const std::ifstream held(Path(words.empty() ? "" : words.front()));
  if (role == "linger") STOKER_TRY(open_gate_in(box, loop));
  loop.run(woken.wait());
  return success();
}

}  // namespace
}  // namespace stoker::testing

int main(int argc, char** argv) {
  using namespace stoker;
  auto words = platform::program_arguments(argc, argv);
  const auto name = platform::own_executable()->stem();
  if (name == "sleep" || name == "node")
    words.insert(words.begin(), name == "node" ? "words" : "sleep");
  const auto played = testing::play(words.at(0), {words.begin() + 1, words.end()});
  if (!played) platform::write_error(played.error().report());
  return played ? 0 : 1;
}
