#include "tests/e2e/program.hpp"

#include <gtest/gtest.h>

#include <stdexcept>

#include "platform/process.hpp"
#include "platform/process_list.hpp"

namespace stoker::testing {
namespace {

using namespace std::chrono_literals;

constexpr Duration kPatience = 60s;

EventLoop& loop() {
  static EventLoop instance;
  static const auto kAdopting = platform::adopt_orphans(instance);
  EXPECT_TRUE(kAdopting);
  return instance;
}

Task<bool> wait_until(Notifier& changed, std::function<bool()> done) {
  const auto deadline = after(kPatience);
  while (!done() && Clock::now() < deadline) co_await changed.wait(deadline);
  co_return done();
}

}  // namespace

struct Program::State {
  Notifier changed;
  std::string output;
  std::unique_ptr<platform::ProcessTree> tree;
  std::int64_t pid = 0;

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
      loop(), {executable, std::move(arguments), directory, environment}, collect, state_->changed);
  if (!tree) throw std::runtime_error(tree.error().one_line());
  state_->tree = std::move(*tree);
  // The youngest of our children.
  std::uint64_t latest_birth = 0;
  for (const auto& process : platform::descendants()) {
    if (process.parent != platform::own_id().pid || process.id.birth < latest_birth) continue;
    latest_birth = process.id.birth;
    state_->pid = process.id.pid;
  }
}

Program::Program(Program&&) noexcept = default;
Program& Program::operator=(Program&&) noexcept = default;
Program::~Program() = default;

bool Program::wait_for(std::string_view text) {
  const auto seen = [&] { return contains(state_->output, text); };
  loop().run(wait_until(state_->changed, [&] { return seen() || state_->ended(); }));
  EXPECT_TRUE(seen()) << "Waited in vain for \"" << text << "\" in:\n" << state_->output;
  return seen();
}

int Program::wait() {
  const bool ended = loop().run(wait_until(state_->changed, [&] { return state_->ended(); }));
  EXPECT_TRUE(ended) << "It did not end. So far it has printed:\n" << state_->output;
  return state_->tree->exit_code().value_or(-1);
}

std::int64_t Program::pid() const {
  return state_->pid;
}

const std::string& Program::output() const {
  return state_->output;
}

Strings names_of_survivors() {
  Strings names;
  for (const auto& process : platform::descendants()) names.push_back(process.name);
  return names;
}

bool wait_for_survivors() {
  for (auto left = platform::descendants(); !left.empty(); left = platform::descendants()) {
    if (!loop().run(platform::wait_for_exit(left.front().id, after(kPatience)))) return false;
  }
  return true;
}

void kill_survivors() {
  for (auto left = platform::descendants(); !left.empty(); left = platform::descendants()) {
    for (const auto& process : left) ASSERT_TRUE(platform::kill_process(process.id));
    ASSERT_TRUE(loop().run(platform::wait_for_exit(left.front().id, after(kPatience))));
  }
}

}  // namespace stoker::testing
