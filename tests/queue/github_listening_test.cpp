#include <gtest/gtest.h>

#include "agent/queue/github/listening.hpp"
#include "agent/queue/github/message.hpp"

namespace stoker::queue::github {
namespace {

TEST(GitHubListening, SaysOnlineOnlyWithAFreeSlotAndNoJob) {
  EXPECT_EQ(next_move({Demand::wanted}), Move::poll_online);
  EXPECT_EQ(next_move({Demand::none}), Move::poll_busy);
  for (const auto job : {JobStage::storing, JobStage::running, JobStage::completing})
    EXPECT_EQ(next_move({Demand::wanted, job}), Move::poll_busy);
}

TEST(GitHubListening, ADrainHearsOfCancellationsButInvitesNoFurtherJob) {
  EXPECT_EQ(next_move({Demand::closed, JobStage::running}), Move::poll_busy);
  EXPECT_EQ(next_move({Demand::closed, JobStage::completing}), Move::await_completion);
  EXPECT_EQ(next_move({Demand::closed}), Move::end);
}

TEST(GitHubListening, AnEarlyOfferIsTakenUpAfterTheJobUnlessTheRunnerIsSpent) {
  for (const auto demand : {Demand::none, Demand::wanted, Demand::closed}) {
    EXPECT_EQ(next_move({.demand = demand, .job = JobStage::running, .has_offer = true}),
              Move::poll_busy);
    EXPECT_EQ(next_move({.demand = demand, .has_offer = true}), Move::take_offer);
    EXPECT_EQ(next_move({.demand = demand, .is_spent = true, .has_offer = true}), Move::end);
  }
}

TEST(GitHubListening, AJobThatIsOverAtGitHubHoldsNoOfferUp) {
  for (const auto demand : {Demand::none, Demand::wanted, Demand::closed})
    EXPECT_EQ(next_move({.demand = demand, .job = JobStage::abandoned, .has_offer = true}),
              Move::take_offer);
  EXPECT_EQ(next_move({Demand::wanted, JobStage::abandoned}), Move::poll_busy);
  EXPECT_EQ(next_move({Demand::closed, JobStage::abandoned}), Move::await_completion);
}

TEST(GitHubListening, AReloadWaitsForAnEarlyOfferButNotForARunningJob) {
  for (const auto job : {JobStage::abandoned, JobStage::completing}) {
    EXPECT_TRUE(expects_job({.job = job, .has_offer = true}));
    EXPECT_FALSE(expects_job({.job = job}));
  }
  EXPECT_FALSE(expects_job({.job = JobStage::running, .has_offer = true}));
  EXPECT_TRUE(expects_job({.job = JobStage::storing}));
}

TEST(GitHubListening, APollThatSaysOnlineIsNeverDropped) {
  EXPECT_EQ(interruption_of(Wait::online_poll, Move::poll_busy), Interruption::none);
  EXPECT_EQ(interruption_of(Wait::online_poll, Move::end), Interruption::close_session);
}

TEST(GitHubListening, OtherWaitsEndWhenThereIsSomethingBetterToDo) {
  for (const auto next : {Move::take_offer, Move::await_completion, Move::end}) {
    EXPECT_EQ(interruption_of(Wait::busy_poll, next), Interruption::drop);
    EXPECT_EQ(interruption_of(Wait::other, next), Interruption::drop);
    EXPECT_EQ(interruption_of(Wait::nothing, next), Interruption::none);
  }
  EXPECT_EQ(interruption_of(Wait::busy_poll, Move::poll_online), Interruption::drop);
  EXPECT_EQ(interruption_of(Wait::busy_poll, Move::poll_busy), Interruption::none);
  EXPECT_EQ(interruption_of(Wait::other, Move::poll_online), Interruption::none);
}

TEST(GitHubListening, KnowsAMessagesTypeInAnyCase) {
  EXPECT_EQ(Message::type_named("jobCANCELLATION"), Message::Type::cancellation);
  EXPECT_EQ(Message::type_named(""), Message::Type::none);
  EXPECT_EQ(Message::type_named("interrupted"), Message::Type::unknown);
}

}  // namespace
}  // namespace stoker::queue::github
