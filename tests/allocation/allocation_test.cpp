#include <gtest/gtest.h>

#include <cstdlib>
#include <new>

#include "agent/expression/json_text.hpp"
#include "agent/journal/reader.hpp"
#include "agent/worker/output/step_output.hpp"
#include "tests/support/files.hpp"

namespace {
std::size_t allocations = 0;
}  // namespace

void* operator new(std::size_t size, const std::nothrow_t& /*tag*/) noexcept {
  ++allocations;
  return std::malloc(size);
}
void* operator new(std::size_t size) {
  void* memory = operator new(size, std::nothrow);
  if (memory == nullptr) throw std::bad_alloc();
  return memory;
}
void operator delete(void* memory) noexcept {
  std::free(memory);
}
void operator delete(void* memory, std::size_t /*size*/) noexcept {
  std::free(memory);
}

namespace stoker::worker {
namespace {

// From the pipe's bytes, through commands, a matcher and masks, to the disk and out to a reader.
TEST(LogPath, AllocatesNothingForEachLine) {
  const testing::Sandbox sandbox;
  const journal::JobFolder folder(sandbox.path());
  auto writer = *journal::Writer::open(folder, [] {});
  writer.masker().add("a-secret-value");
  EventLoop loop;
  JobState state;
  state.matchers = *read_problem_matchers(*expression::from_json_text(
      R"x({"problemMatcher": [{"owner": "o", "pattern": [{"regexp": "^error: (.+)$", "message": 1}]}]})x"));
  JobLog job_log{writer};
  StepLog log(job_log, 1, "step", journal::StepKind::workflow);
  StepStop stop(loop);
  StepEffects effects(state, nullptr, "");
  const OutputSource source;
  StepOutput output(source, log, stop, effects, state);
  journal::Reader reader(folder.log());

  std::string chunk;
  for (int i = 0; i < 200; ++i) {
    chunk +=
        "tests/test_all.py::test_one \x1b[32mPASSED\x1b[0m a-secret-value "
        "caf\xE9\r\n::not-a-command::x ##[nor this]\n";
  }
  chunk += "cut here";
  std::size_t lines_read = 0;
  const auto pass_through = [&](int times) {
    for (int i = 0; i < times; ++i) {
      output.feed(platform::Stream::out, chunk);
      ASSERT_TRUE(writer.flush());
      for (auto lines = *reader.next(); !lines.empty(); lines = *reader.next()) {
        lines_read += static_cast<std::size_t>(std::count(lines.begin(), lines.end(), '\n'));
      }
    }
  };
  pass_through(3);  // The buffers find their sizes.
  const auto before = allocations;
  ASSERT_GT(before, 0);
  pass_through(20);
  EXPECT_EQ(allocations, before);
  EXPECT_EQ(lines_read, 23 * 400);
}

}  // namespace
}  // namespace stoker::worker
