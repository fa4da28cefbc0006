#include "agent/queue/remote/outage.hpp"

#include <gtest/gtest.h>

namespace stoker::queue::remote {
namespace {

using namespace std::chrono_literals;

TEST(Outage, ARefusalIsTriedSlowlyUntilItsTimeIsUp) {
  Outage outage(30min);
  const Failure refusal = input_error("too old");
  Deadline now;
  int tries = 0;
  while (const auto pause = outage.fail(refusal, now).pause) {
    now += *pause;
    ++tries;
  }
  EXPECT_EQ(now, Deadline() + 30min);
  EXPECT_GT(tries, 15);
  EXPECT_LT(tries, 40);
  EXPECT_EQ(outage.trouble(), "too old");
}

TEST(Outage, AnythingButARefusalStartsItsTimeAfresh) {
  Outage outage(30min);
  const Failure refusal = input_error("too old");
  const Deadline start;
  EXPECT_TRUE(outage.fail(refusal, start).pause);
  EXPECT_TRUE(outage.fail(server_error("no route"), start + 1h).pause);
  EXPECT_TRUE(outage.fail(refusal, start + 2h).pause);
  EXPECT_TRUE(outage.end());
  EXPECT_TRUE(outage.fail(refusal, start + 3h).pause);
  EXPECT_FALSE(outage.fail(refusal, start + 4h).pause);
}

TEST(Outage, ADismissalEndsTheRunnerAtOnce) {
  Outage outage(30min);
  EXPECT_FALSE(outage.fail({input_error("gone"), Failure::Kind::dismissal}, Deadline()).pause);
}

TEST(Outage, IsNewsOnceForEachCauseAndHeedsRetryAfter) {
  Outage outage;
  const auto fail = [&](const char* message) { return outage.fail(server_error(message), {}); };
  EXPECT_FALSE(outage.end());
  EXPECT_TRUE(fail("down (HTTP 503, request A1)").is_news);
  EXPECT_FALSE(fail("down (HTTP 503, request B2)").is_news);
  EXPECT_TRUE(fail("no route").is_news);
  EXPECT_TRUE(outage.end());
  EXPECT_EQ(outage.trouble(), "");
  EXPECT_TRUE(fail("no route").is_news);
  EXPECT_GE(outage.fail(server_error("busy"), {}, "90").pause, 90s);
}

}  // namespace
}  // namespace stoker::queue::remote
