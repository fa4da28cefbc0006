#include "agent/journal/step_tracker.hpp"

#include <gmock/gmock.h>

#include "common/text/text.hpp"

namespace stoker::journal {
namespace {

class TrackedSteps : public ::testing::Test {
 protected:
  std::optional<StepChange> at(std::uint64_t offset, Happening what) {
    return tracker_.apply({concat("t", offset), offset, std::move(what)}, offset);
  }
  [[nodiscard]] const StepState& step(int number) const { return tracker_.steps().at(number); }

  StepTracker tracker_;
};

TEST_F(TrackedSteps, GoFromPlannedToEnded) {
  using Kind = StepChange::Kind;
  EXPECT_EQ(at(0, StepPlanned{2, "Run ${{ x }}", "key", true}), (StepChange{2, Kind::planned}));
  EXPECT_FALSE(step(2).has_begun());
  EXPECT_TRUE(tracker_.order().empty());
  EXPECT_EQ(at(5, StepBegan{2, "Run ${{ x }}"}), (StepChange{2, Kind::began}));
  EXPECT_EQ(at(6, Annotated{2, {.message = "bad"}}), std::nullopt);
  EXPECT_EQ(at(7, Summarized{2, "# Hello"}), std::nullopt);
  EXPECT_EQ(at(9, StepEnded{2, "Run y", Conclusion::success}), (StepChange{2, Kind::ended}));

  EXPECT_EQ(concat(step(2).name, " ", step(2).key, " ", step(2).started_at, step(2).completed_at),
            "Run y key t5t9");
  EXPECT_TRUE(step(2).is_background);
  EXPECT_EQ(step(2).conclusion, Conclusion::success);
  EXPECT_EQ(step(2).annotations.at(0).message, "bad");
  EXPECT_EQ(step(2).summaries, std::vector<std::uint64_t>{7});
  EXPECT_EQ(tracker_.order(), std::vector{2});
}

TEST_F(TrackedSteps, ThatRunSideBySideShareTheLogInStretches) {
  at(10, StepBegan{3, "server"});
  at(30, StepBegan{2, "client"});
  at(35, StepResumed{3});
  at(36, StepEnded{2, "client", Conclusion::success});
  EXPECT_EQ(tracker_.log_size_of(step(3), 50), 20U + 15U);
  at(60, StepEnded{3, "server", Conclusion::success});

  std::string owners;
  for (const auto& stretch : tracker_.stretches())
    owners += concat(stretch.step, "@", stretch.begin, " ");
  EXPECT_EQ(owners, "0@0 3@10 2@30 3@35 0@60 ");
  EXPECT_EQ(tracker_.log_size_of(step(3), 99), 20U + 25U);
  EXPECT_EQ(tracker_.log_size_of(step(2), 99), 5U);
  EXPECT_EQ(step(2).first_stretch, 2U);
  EXPECT_EQ(tracker_.end_of_stretch(4, 50), 60U);
  EXPECT_EQ(tracker_.order(), (std::vector{3, 2}));
}

TEST_F(TrackedSteps, ThatAreLeftOpenFailOrAreSkipped) {
  at(0, StepEnded{1, "done", Conclusion::success});
  at(0, StepPlanned{3, "never"});
  at(0, StepBegan{2, "cut short"});
  EXPECT_EQ(tracker_.close("now"), (std::vector{2, 3}));
  EXPECT_EQ(step(1).conclusion, Conclusion::success);
  EXPECT_EQ(step(2).conclusion, Conclusion::failure);
  EXPECT_EQ(step(3).conclusion, Conclusion::skipped);
  EXPECT_EQ(step(3).started_at, "now");
}

TEST_F(TrackedSteps, ThatBeginAgainAreOpenAgainAndListedOnce) {
  at(0, StepBegan{2, "flaky"});
  at(4, StepEnded{2, "flaky", Conclusion::failure});
  at(6, StepBegan{2, "flaky"});
  EXPECT_EQ(step(2).conclusion, std::nullopt);
  EXPECT_EQ(tracker_.log_size_of(step(2), 9), 4U + 3U);
  EXPECT_EQ(tracker_.order(), std::vector{2});
}

}  // namespace
}  // namespace stoker::journal
