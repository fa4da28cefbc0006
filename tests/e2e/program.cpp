#include "tests/e2e/program.hpp"

#include <gtest/gtest.h>

#include <mutex>
#include <stdexcept>

#include "platform/machine.hpp"
#include "platform/process.hpp"
#include "platform/process_list.hpp"

namespace stoker::testing {
namespace {

using namespace std::chrono_literals;

constexpr Duration kTimeout = 150s;

Task<bool> wait_until(Notifier& changed, std::function<bool()> done) {
  const auto deadline = after(kTimeout);
  while (!done() && Clock::now() < deadline) co_await changed.wait(deadline);
  co_return done();
}

}  // namespace

EventLoop& test_loop() {
  static EventLoop instance;
  static const auto kAdopting = platform::adopt_orphans(instance);
  EXPECT_TRUE(kAdopting);
  static std::once_flag once;
  std::call_once(once, platform::lend_consoles_to_trees);
  return instance;
}

struct Program::State {
  Notifier changed;
  std::string output;
  std::unique_ptr<platform::ProcessTree> tree;

  [[nodiscard]] bool ended() const { return tree->exit_code() && tree->output_closed(); }
};

Program::Program(const Path& executable, Strings arguments, const Path& directory,
                 const StringMap& environment)
    : state_(std::make_unique<State>()) {
  const auto collect = [state = state_.get()](platform::Stream, std::string_view bytes) {
    state->output += bytes;
    state->changed.notify();
  };
  auto tree = platform::ProcessTree::start(
      test_loop(), {executable, std::move(arguments), directory, environment}, collect,
      state_->changed);
  if (!tree) throw std::runtime_error(tree.error().one_line());
  state_->tree = std::move(*tree);
}

Program::Program(Program&&) noexcept = default;
Program& Program::operator=(Program&&) noexcept = default;
Program::~Program() = default;

bool Program::wait_for(std::string_view text) {
  const auto seen = [&] { return contains(state_->output, text); };
  test_loop().run(wait_until(state_->changed, [&] { return seen() || state_->ended(); }));
  EXPECT_TRUE(seen()) << "Waited in vain for \"" << text << "\" in:\n" << state_->output;
  return seen();
}

int Program::wait() {
  const bool ended = test_loop().run(wait_until(state_->changed, [&] { return state_->ended(); }));
  EXPECT_TRUE(ended) << "It did not end. So far it has printed:\n" << state_->output;
  return state_->tree->exit_code().value_or(-1);
}

void Program::press_ctrl_c() {
  state_->tree->signal(platform::Urgency::interrupt);
}

std::int64_t Program::pid() const {
  return state_->tree->pid();
}

const std::string& Program::output() const {
  return state_->output;
}

Strings names_of_survivors() {
  // It removes a job's layer in the background, and then ends.
  for (const auto& process : platform::descendants()) {
    if (process.name == platform::kKeeperName)
      test_loop().run(platform::wait_for_exit(process.id, after(kTimeout)));
  }
  Strings names;
  for (const auto& process : platform::descendants()) names.push_back(process.name);
  return names;
}

bool wait_for_survivors() {
  for (auto left = platform::descendants(); !left.empty(); left = platform::descendants()) {
    if (!test_loop().run(platform::wait_for_exit(left.front().id, after(kTimeout)))) return false;
  }
  return true;
}

void kill_survivors() {
  for (auto left = platform::descendants(); !left.empty(); left = platform::descendants()) {
    for (const auto& process : left) ASSERT_TRUE(platform::kill_process(process.id));
    ASSERT_TRUE(test_loop().run(platform::wait_for_exit(left.front().id, after(kTimeout))));
  }
}

}  // namespace stoker::testing
