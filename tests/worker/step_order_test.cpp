#include "agent/worker/job/step_order.hpp"

#include <gtest/gtest.h>

#include <array>
#include <functional>

#include "common/text/text.hpp"

namespace stoker::worker {
namespace {

using Ending = std::function<void(EndedTurn&)>;

// Such as "3:stage0", with a "-" after one that may not run.
std::string turn_text(const Turn& turn) {
  constexpr std::array kNames{"set-up", "started", "prepare", "stage",     "join",
                              "post",   "recover", "remove",  "completed", "complete"};
  const bool has_stage = turn.phase == Phase::stage || turn.phase == Phase::post;
  return concat(turn.number, ":", kNames.at(static_cast<std::size_t>(turn.phase)),
                has_stage ? concat(turn.stage) : "", turn.is_admitted ? "" : "-");
}

std::string play_out(Progress& progress, const Ending& ending = nullptr) {
  Strings turns;
  while (const auto turn = next_turn(progress)) {
    turns.push_back(turn_text(*turn));
    auto& ended = progress.ended.emplace_back(EndedTurn{*turn});
    if (ending) ending(ended);
  }
  return join(turns, " ");
}

Ending ends_as(Phase phase, Conclusion conclusion) {
  return [=](EndedTurn& ended) {
    if (ended.turn.phase == phase) ended.conclusion = conclusion;
  };
}

Progress with_everything() {
  return {.has_started_hook = true,
          .has_completed_hook = true,
          .needs_preparation = true,
          .stages = {0, 1}};
}

// The second step has a pre stage, and the third runs in the background. All three have post
// stages.
Progress with_post_stages() {
  return {.stages = {1, 0, 1, 2}};
}

void leave_post_stages(EndedTurn& ended) {
  if (ended.turn.phase == Phase::stage && ended.turn.stage < 3)
    ended.left_post_stage = {ended.turn.stage};
  if (ended.turn.phase == Phase::background_end) ended.left_post_stage = {3};
}

TEST(StepOrder, HooksAndContainersSurroundTheSteps) {
  auto progress = with_everything();
  EXPECT_EQ(
      play_out(progress, [](EndedTurn& ended) { ended.has_containers = true; }),
      "1:set-up 2:started 3:prepare 4:stage0 5:stage1 5:join 6:remove 7:completed 8:complete");
  Progress bare;
  EXPECT_EQ(play_out(bare), "1:set-up 1:join 2:complete");
}

TEST(StepOrder, NothingFollowsASetUpThatDidNotSucceed) {
  for (const auto conclusion : {Conclusion::failure, Conclusion::cancelled}) {
    auto progress = with_everything();
    EXPECT_EQ(play_out(progress, ends_as(Phase::set_up, conclusion)), "1:set-up");
  }
}

TEST(StepOrder, OnlyTheHookOrTheContainersKeepStepsFromBeingAdmitted) {
  Progress objected{.has_started_hook = true, .has_completed_hook = true, .stages = {0}};
  EXPECT_EQ(play_out(objected, ends_as(Phase::started_hook, Conclusion::failure)),
            "1:set-up 2:started 3:stage0- 3:join- 4:completed- 5:complete-");
  Progress unprepared{.needs_preparation = true, .stages = {0}};
  EXPECT_EQ(play_out(unprepared, ends_as(Phase::preparation, Conclusion::cancelled)),
            "1:set-up 2:prepare 3:stage0- 3:join- 4:complete-");
  Progress failed{.stages = {0, 1}};
  EXPECT_EQ(play_out(failed, ends_as(Phase::stage, Conclusion::failure)),
            "1:set-up 2:stage0 3:stage1 3:join 4:complete");
}

TEST(StepOrder, EachStepHasOnePostStepAndTheyRunInReverse) {
  auto progress = with_post_stages();
  EXPECT_EQ(play_out(progress, leave_post_stages),
            "1:set-up 2:stage0 3:stage1 4:stage2 5:stage3 5:join 8:post3 9:post1 10:post0 "
            "11:complete");
}

TEST(StepOrder, ARecoveryGoesStraightToTheEnd) {
  auto progress = with_everything();
  progress.ended.push_back({{Phase::recovery, 7}, Conclusion::failure, {}, true});
  EXPECT_EQ(play_out(progress), "8:remove- 9:completed- 10:complete-");
}

TEST(StepOrder, AnyTurnCanBeTakenBackAlsoInAStateThatWasStored) {
  auto progress = with_post_stages();
  play_out(progress, leave_post_stages);
  ASSERT_EQ(progress.ended.size(), 10U);
  while (!progress.ended.empty()) {
    const auto last = progress.ended.back().turn;
    const auto stored = decode_progress(encode(progress));
    ASSERT_TRUE(stored);
    progress = *stored;
    take_back(progress);
    EXPECT_EQ(next_turn(progress), last) << turn_text(last);
  }
  EXPECT_FALSE(decode_progress(R"({"stages": "none"})"));
}

TEST(StepOrder, WhatIsForeseenHasTheNumbersThatTheStepsWillGet) {
  auto progress = with_everything();
  progress.ended.emplace_back();
  Strings turns;
  for (const auto& turn : foreseen_turns(progress)) turns.push_back(turn_text(turn));
  EXPECT_EQ(join(turns, " "), "2:started 3:prepare 4:stage0 5:stage1");
}

}  // namespace
}  // namespace stoker::worker
