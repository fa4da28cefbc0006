#include "agent/executor/fresh/clean_mark.hpp"

#include <gmock/gmock.h>

#include "common/text/text.hpp"
#include "common/time.hpp"
#include "platform/files.hpp"
#include "platform/write_back.hpp"
#include "tests/support/files.hpp"
#include "tests/support/results.hpp"

namespace stoker::executor::fresh {
namespace {

TEST(IdleMarks, OfAnEarlierBootAreTrustedOnlyIfItWentOnForLongAfterTheJob) {
  const testing::Sandbox box;
  const auto is_in_doubt = [&](std::string_view name) {
    box.write(Path(name) / name, "");
    settle_idle_marks(box.path(), {"earlier", 5000});
    return CleanMark(box.path() / name).is_in_doubt();
  };
  EXPECT_FALSE(is_in_doubt("earlier.1.ab.4700"));
  EXPECT_TRUE(is_in_doubt("earlier.1.ab.4701"));
  EXPECT_TRUE(is_in_doubt("earlier.1.ab.6000"));  // The last orderly shutdown was before it.
  EXPECT_TRUE(is_in_doubt("earlier.1.12"));       // Its job never ended.
  EXPECT_TRUE(is_in_doubt("crashed.1.ab.100"));
}

TEST(IdleMarks, OfThisBootBecomeCleanWithTimeButNotWhileAJobHasTheFolder) {
  const testing::Sandbox box;
  const auto home = box.path() / "folder";
  const auto is_clean_after = [&](std::chrono::seconds wait) {
    const auto then = WallClock::now().time_since_epoch() + wait;
    settle_idle_marks(box.path(), {std::string(trim(platform::boot_id())),
                                   std::chrono::floor<std::chrono::seconds>(then).count()});
    return platform::path_exists(home / platform::kCleanMark);
  };
  const auto first = CleanMark(home).take("folder").value();
  mark_idle(first);
  EXPECT_FALSE(is_clean_after(std::chrono::seconds(0)));
  EXPECT_FALSE(CleanMark(home).is_in_doubt());

  const auto second = CleanMark(home).take("folder").value();
  mark_idle(first);
  EXPECT_FALSE(is_clean_after(std::chrono::hours(1)));
  mark_idle(second);
  EXPECT_TRUE(is_clean_after(std::chrono::hours(1)));
}

}  // namespace
}  // namespace stoker::executor::fresh
