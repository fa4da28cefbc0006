#include <gtest/gtest.h>

#include "agent/queue/remote/runner_life.hpp"

namespace stoker::queue::remote {
namespace {

TEST(Claim, IsConfirmedOnceAndNeverAfterItHasEnded) {
  Claim claim;
  EXPECT_TRUE(claim.confirm());
  EXPECT_FALSE(claim.confirm());

  Claim overtaken;
  EXPECT_TRUE(overtaken.cancel("by hand"));
  EXPECT_FALSE(overtaken.confirm());
  EXPECT_EQ(overtaken.standing(), Claim::Standing::cancelled);
}

TEST(Claim, EndsOnceForItsFirstReasonAndStaysLost) {
  Claim claim(Claim::Standing::confirmed);
  EXPECT_FALSE(claim.has_ended());
  EXPECT_TRUE(claim.cancel("by hand"));
  EXPECT_FALSE(claim.is_lost());
  EXPECT_FALSE(claim.lose("too late"));
  EXPECT_FALSE(claim.cancel("again"));
  EXPECT_TRUE(claim.is_lost());
  EXPECT_EQ(claim.reason(), "by hand");
}

TEST(RunnerLife, ALastingRunnerTakesJobsUntilItIsClosedOrDismissed) {
  RunnerLife life(false);
  life.begin_job();
  life.end_job(Settlement::left);
  life.spend();
  EXPECT_TRUE(life.takes_jobs());

  auto dismissed = life;
  dismissed.dismiss();
  EXPECT_FALSE(dismissed.takes_jobs());
  EXPECT_TRUE(life.set_demand(Demand::closed));
  EXPECT_FALSE(life.set_demand(Demand::closed));
  EXPECT_FALSE(life.takes_jobs());
  life.end();
  EXPECT_FALSE(life.should_erase_registration());
}

TEST(RunnerLife, AnEphemeralRunnersFilesGoOnceBothItAndItsJobHaveEnded) {
  RunnerLife job_first(true);
  job_first.begin_job();
  EXPECT_FALSE(job_first.takes_jobs());
  auto runner_first = job_first;

  job_first.end_job(Settlement::settled);
  EXPECT_FALSE(job_first.should_erase_registration());
  job_first.end();
  EXPECT_TRUE(job_first.should_erase_registration());

  runner_first.end();
  EXPECT_FALSE(runner_first.should_erase_registration());
  runner_first.end_job(Settlement::settled);
  EXPECT_TRUE(runner_first.should_erase_registration());
}

TEST(RunnerLife, TheyStayIfItHadNoJobOrALaterDaemonMustReportIt) {
  RunnerLife unused(true);
  auto owing = unused;
  unused.end();
  EXPECT_FALSE(unused.should_erase_registration());

  owing.begin_job();
  owing.end_job(Settlement::left);
  EXPECT_FALSE(owing.takes_jobs());
  owing.end();
  EXPECT_FALSE(owing.should_erase_registration());
}

TEST(RunnerLife, SaysHowItStands) {
  RunnerLife life(false);
  EXPECT_EQ(state_name(life.state(false, false)), "connecting");
  EXPECT_EQ(state_name(life.state(true, false)), "online");
  life.begin_job();
  EXPECT_EQ(state_name(life.state(true, false)), "busy");
  EXPECT_EQ(state_name(life.state(true, true)), "unreachable");
  life.end();
  life.dismiss();
  EXPECT_EQ(state_name(life.state(true, true)), "ended");
}

}  // namespace
}  // namespace stoker::queue::remote
