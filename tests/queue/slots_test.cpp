#include "agent/queue/slots.hpp"

#include <gmock/gmock.h>

namespace stoker::queue {
namespace {

TEST(Slots, AReservationHoldsItsSlotUntilItGoes) {
  const SlotPool pool(2);
  const auto permit = pool.permit();
  const auto first = permit.reserve();
  auto second = permit.reserve();
  ASSERT_TRUE(first && second);
  EXPECT_FALSE(permit.reserve());
  second.reset();
  EXPECT_EQ(permit.free_slots(), 1);
}

TEST(Slots, QueuesGoOnListeningUntilAReservationHasAJob) {
  const SlotPool pool(1);
  auto permit = pool.permit();
  auto heard = Demand::none;
  permit.watch([&](Demand demand) { heard = demand; });
  auto other = pool.permit().reserve_next();
  EXPECT_EQ(heard, Demand::wanted);
  EXPECT_EQ(permit.free_slots(), 0);
  other.confirm();
  EXPECT_EQ(heard, Demand::none);
  other.release();
  EXPECT_EQ(heard, Demand::wanted);
}

TEST(Slots, AJobThatWasOnItsWayGetsTheNextOne) {
  const SlotPool pool(1);
  const auto permit = pool.permit();
  auto running = permit.reserve_next();
  const auto late = permit.reserve_next();
  EXPECT_TRUE(running.has_slot());
  EXPECT_FALSE(late.has_slot());
  running.release();
  EXPECT_TRUE(late.has_slot());
  EXPECT_FALSE(permit.reserve());
}

TEST(Slots, NoneIsGivenWhilePausedNorEverOnceClosed) {
  SlotPool pool(1);
  const auto permit = pool.permit();
  pool.set_paused(true);
  EXPECT_EQ(permit.demand(), Demand::none);
  EXPECT_FALSE(permit.reserve());
  pool.set_paused(false);
  EXPECT_TRUE(permit.reserve());
  pool.close();
  pool.set_paused(true);
  pool.set_paused(false);
  EXPECT_EQ(permit.demand(), Demand::closed);
  EXPECT_FALSE(permit.reserve());
  EXPECT_TRUE(permit.reserve_next().has_slot());
}

TEST(SlotsForOneJob, AJobThatIsAnnouncedKeepsAllOthersOut) {
  SlotPool pool(2);
  const auto permit = pool.permit();
  const auto without_effect = permit.announce();
  EXPECT_EQ(permit.free_slots(), 2);

  pool.limit_to_one_job();
  auto announcement = permit.announce();
  EXPECT_EQ(permit.demand(), Demand::none);
  EXPECT_TRUE(permit.has_only_job());
  announcement.reset();
  EXPECT_EQ(permit.free_slots(), 1);
}

}  // namespace
}  // namespace stoker::queue
