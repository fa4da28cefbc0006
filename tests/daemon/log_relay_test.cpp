#include "agent/daemon/log_relay.hpp"

#include <gmock/gmock.h>

#include <future>

namespace stoker::daemon {
namespace {

TEST(LogRelay, KeepsTheOrderAndCountsWhatABlockedReaderMisses) {
  std::promise<void> blocked;
  std::promise<void> reading;
  const auto is_blocked = blocked.get_future();
  const auto is_read = reading.get_future();
  Strings shown;
  LogRelay relay(
      [&](log::Level /*level*/, std::string_view message) {
        shown.emplace_back(message);
        if (shown.size() > 1) return;
        blocked.set_value();
        is_read.wait();
      },
      2);
  const auto say = relay.entrance();
  say(log::Level::info, "a");
  is_blocked.wait();
  for (const auto* message : {"b", "c", "d", "e", "f"}) say(log::Level::info, message);
  reading.set_value();
  while (!relay.flush()) continue;
  say(log::Level::info, "g");
  while (!relay.flush()) continue;
  EXPECT_THAT(shown, ::testing::ElementsAre("a", "b", "c",
                                            ::testing::StartsWith("3 line(s) are left out"), "g"));
}

}  // namespace
}  // namespace stoker::daemon
