#include "tests/e2e/depot.hpp"

namespace stoker::testing {
namespace {

using LastSuccess = EndToEnd;

TEST_F(LastSuccess, WhatItPrintedTooIsNotWhyAJobFailed) {
  NOT_ON_WINDOWS("hard links under Wine");
  auto daemon = start({"start"});
  ASSERT_TRUE(daemon.wait_for("is serving"));
  write_job(R"(steps: [{run: 'echo "a.c:1:1: error: probe"'}])");
  ASSERT_EQ(stoker({"submit", "-f", "ci.yml"}).exit_code, 0);
  write_job(R"(steps: [{run: 'echo "a.c:1:1: error: probe"; echo "error: dry"; exit 1'}])");
  ASSERT_EQ(stoker({"submit", "-f", "ci.yml"}).exit_code, 1);
  EXPECT_THAT(stoker({"why", "2"}).output, HasSubstr("\":\n  error: dry\n"));
}

TEST_F(LastSuccess, ALogFileCanBeComparedWithAnother) {
  box_.write("project/good.txt", "a.c:1:1: error: probe\n");
  box_.write("project/bad.txt", "a.c:1:1: error: probe\nerror: dry\n");
  EXPECT_EQ(stoker({"why", "--log", "bad.txt"}).output, "  a.c:1:1: error: probe\n");
  EXPECT_EQ(stoker({"why", "--log", "bad.txt", "--passed", "good.txt"}).output, "  error: dry\n");
  EXPECT_EQ(stoker({"why", "--log", "bad.txt", "--passed", "absent.txt"}).exit_code, 2);
  EXPECT_THAT(stoker({"why", "1", "--passed", "good.txt"}).output, HasSubstr("goes with --log"));
}

}  // namespace
}  // namespace stoker::testing
