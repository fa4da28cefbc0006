#include "agent/queue/local/local_queue.hpp"

#include <gmock/gmock.h>

#include "tests/support/results.hpp"
#include "tests/workflow/submissions.hpp"

namespace stoker::queue {
namespace {

class LocalLeases : public ::testing::Test {
 protected:
  void submit(std::string_view more = {}) {
    std::vector<workflow::Submission> submissions{workflow::submission_of("a: {RUN}", more)};
    ASSERT_TRUE(loop_.run(queue_->submit(std::move(submissions))));
  }
  LeasePtr acquire() { return loop_.run(queue_->acquire(pool_.permit())).value(); }

  EventLoop loop_;
  std::unique_ptr<history::History> history_ = history::History::open({}).value();
  std::unique_ptr<LocalQueue> queue_ = std::make_unique<LocalQueue>(*history_);
  SlotPool pool_{1};
};

TEST_F(LocalLeases, HoldASlotAndPutTheResultIntoTheHistory) {
  submit();
  const auto lease = acquire();
  EXPECT_EQ(lease->id(), "local-1");
  EXPECT_EQ(lease->assignment().submitter, Submitter::owner);
  EXPECT_EQ(pool_.permit().demand(), Demand::none);

  ASSERT_TRUE(loop_.run(queue_->cancel(1, {"enough"})));
  EXPECT_EQ(lease->cancellation().value_or(journal::CancelRequest()).reason, "enough");
  ASSERT_TRUE(loop_.run(lease->complete({Conclusion::cancelled})));
  EXPECT_EQ(loop_.run(history_->run(1)).value().conclusion, Conclusion::cancelled);
}

TEST_F(LocalLeases, AreNotGivenOnceThePoolIsClosed) {
  submit();
  pool_.close();
  EXPECT_EQ(acquire(), nullptr);
  EXPECT_EQ(loop_.run(history_->job(1)).value().state, history::JobState::queued);
}

TEST_F(LocalLeases, OfAnEarlierDaemonKnowThatTheyWereSuperseded) {
  const std::string_view superseding = "concurrency: {group: CI, cancel-in-progress: true}";
  submit(superseding);
  ASSERT_TRUE(acquire());
  submit(superseding);

  queue_ = std::make_unique<LocalQueue>(*history_);
  const auto leases = loop_.run(queue_->resume(pool_.permit())).value();
  ASSERT_EQ(leases.size(), 1U);
  EXPECT_THAT(leases[0]->cancellation().value_or(journal::CancelRequest()).reason,
              ::testing::HasSubstr("higher priority"));
}

}  // namespace
}  // namespace stoker::queue
