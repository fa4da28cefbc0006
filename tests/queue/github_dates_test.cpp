#include <gmock/gmock.h>

#include "agent/queue/github/registering/retirement.hpp"
#include "agent/queue/github/runner_version.hpp"
#include "agent/queue/github/wind_down.hpp"

namespace stoker::queue::github {
namespace {

using namespace std::chrono_literals;

TEST(RunnerVersion, IsWarnedOfFromItsSixtiethDay) {
  const auto release = start_of_day(kRunnerVersionDate).value();
  const auto sixtieth = release + std::chrono::days(60);
  EXPECT_FALSE(age_warning(kRunnerVersion, sixtieth - 1s));
  EXPECT_THAT(age_warning(kRunnerVersion, sixtieth).value().message,
              ::testing::HasSubstr("is 60 days old"));
  EXPECT_THAT(age_warning("2.99.0", release).value().message, ::testing::HasSubstr("superseded"));
  EXPECT_FALSE(age_warning("2.1000.0", sixtieth));
}

TEST(RunnerVersion, GitHubsDateIsFarOffNearOrPast) {
  using enum Retirement::Nearness;
  const Object reply{{"runtime_deprecates_at", "2026-11-05T15:30:55Z"},
                     {"registration_deprecates_at", "2026-10-20T00:00:00Z"}};
  const auto on = [&](const char* day) {
    return retirement_in(reply, "2.336.0", start_of_day(day).value());
  };
  EXPECT_EQ(on("2026-10-05").nearness, far_off);
  EXPECT_EQ(on("2026-10-06").nearness, soon);
  EXPECT_EQ(on("2026-11-05").nearness, soon);
  EXPECT_EQ(on("2026-11-06").nearness, past);
  EXPECT_EQ(on("2026-11-06").description,
            "GitHub gives runner version 2.336.0 no jobs from 2026-11-05, and registers none from "
            "2026-10-20");
  EXPECT_EQ(retirement_in(Object(), "2.338.0", {}).description,
            "GitHub has set no date for retiring runner version 2.338.0");
}

TEST(WindDown, ReadsACancellationsTimeout) {
  EXPECT_EQ(cancellation_timeout("0.00:01:30.0000"), 90s);
  EXPECT_EQ(cancellation_timeout("00:00:07.5"), 7500ms);
  EXPECT_EQ(cancellation_timeout("1.02:00:00"), 26h);
  for (const auto* unusable : {"", "00:00:00", "-00:01:00", "soon", "a:b:c"})
    EXPECT_EQ(cancellation_timeout(unusable), 5min) << unusable;
}

TEST(WindDown, LeavesTimeToReportAndIsNeverPutOff) {
  const Deadline start;
  auto plan = WindDown::within(5min, start);
  EXPECT_FALSE(plan.tighten(WindDown::within(5min, start + 1s)));
  EXPECT_EQ(plan.force, start + 270s);
  EXPECT_EQ(plan.stop_waiting, start + 285s);
  EXPECT_EQ(plan.stop_logs, start + 295s);
  EXPECT_TRUE(plan.tighten(WindDown::within(12s, start)));
  EXPECT_EQ(plan.force, start + 6s);
  EXPECT_EQ(plan.stop_logs, start + 11s);
}

}  // namespace
}  // namespace stoker::queue::github
