#include "tests/e2e/isolation/levels.hpp"

namespace stoker::testing {
namespace {

TEST_P(AtEachLevel, WhatAnEarlierBootLeftUnsettledIsDiscarded) {
  const std::string_view job = R"~(
    steps:
      - run: |
          for place in . ~/.cache "$RUNNER_TOOL_CACHE"; do echo x >> "$place/n"; wc -l < "$place/n"; done |
            xargs echo ">")~";
  const auto marks =
      concat("cd '", work_folder().string(), "'; marks=$(find . -path '*marks/*/*');");
  const auto settle = [&] {
    stop_daemon();
    daemon_->wait();
    EXPECT_TRUE(wait_for_survivors());
    EXPECT_EQ(shell(marks + "basename -a $marks"), "clean\nclean");
  };
  EXPECT_EQ(submit(job).seen(), "1 1 1");
  settle();
  start_daemon();
  const auto warm = submit(job);
  EXPECT_EQ(warm.seen(), "2 2 2");
  EXPECT_THAT(warm.output, Not(HasSubstr("went down")));
  settle();

  // One is as a power cut in the middle of a job leaves it, and the other is lost.
  shell(marks + R"(set -- $marks; mv "$1" "${1%/*}/another-boot.1.ab"; rm "$2")");
  start_daemon();
  const auto cold = submit(job);
  EXPECT_EQ(cold.seen(), "1 1 1");
  EXPECT_THAT(cold.output, HasSubstr("Discarded the kept workspace: the machine went down"));
  EXPECT_THAT(cold.output, HasSubstr("Discarded the tools and warm paths"));
}

}  // namespace
}  // namespace stoker::testing
