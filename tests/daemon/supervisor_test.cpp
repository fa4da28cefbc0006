#include "agent/daemon/supervisor/supervisor.hpp"

#include <gmock/gmock.h>

#include <boost/asio/io_context.hpp>

#include "tests/daemon/fakes.hpp"

namespace stoker::daemon {
namespace {

using namespace std::chrono_literals;
using queue::Submitter;

queue::Assignment job_named(std::string id, Submitter submitter = Submitter::server) {
  queue::Assignment assignment{.id = std::move(id), .submitter = submitter};
  assignment.job.contexts =
      Object{{"github", Object{{"repository", "octo/app"}, {"event_name", "push"}}}};
  return assignment;
}

std::optional<journal::Ticket> ticket_in(int slot) {
  return journal::Ticket{.slot = slot};
}

class Supervising : public ::testing::Test {
 protected:
  void start(int slots) {
    settings_.supervisor.slots = slots;
    supervisor_ = std::make_unique<Supervisor>(
        loop_, Supervisor::Parts{{&first_, &second_}, host_, host_, host_}, settings_, options_);
    tasks_.spawn(serve());
    settle();
  }

  void TearDown() override {
    supervisor_->drain();
    if (host_.eviction_end) host_.eviction_end->request_stop();
    run_until([&] {
      for (const auto& entry : host_.jobs) entry.second->end();
      return outcome_.has_value();
    });
    EXPECT_TRUE(host_.has_stopped);
  }

  // Does all that can be done without time passing.
  void settle() {
    loop_.context().restart();
    loop_.context().poll();
  }
  void run_until(const std::function<bool()>& is_done) {
    loop_.context().restart();
    while (!is_done() && loop_.context().run_one() > 0) continue;
    settle();
  }

  void add(FakeQueue& to, const Strings& ids) {
    for (const auto& id : ids) to.add(job_named(id));
    settle();
  }
  void deliver(FakeQueue& to, const std::string& id) {
    to.deliver(job_named(id));
    settle();
  }
  void end(const std::string& id, Conclusion conclusion = Conclusion::success) {
    job(id).end(conclusion);
    settle();
  }
  FakeJob& job(const std::string& id) { return *host_.jobs.at(id); }

  // Such as "a@1 b@2".
  std::string running() {
    settle();
    Strings parts;
    for (const auto& [id, active] : supervisor_->jobs())
      parts.push_back(concat(id, "@", active->slot()));
    return join(parts, " ");
  }

  EventLoop loop_;
  FakeQueue first_;
  FakeQueue second_;
  FakeHost host_;
  settings::Settings settings_;
  Supervisor::Options options_;
  std::unique_ptr<Supervisor> supervisor_;
  std::optional<Result<>> outcome_;

 private:
  Task<> serve() { outcome_ = co_await supervisor_->run(); }

  TaskGroup tasks_{loop_};
};

TEST_F(Supervising, TakesAJobOnlyForAFreeSlotAndPrefersTheLowest) {
  start(2);
  add(first_, {"a", "b", "c", "d"});
  EXPECT_EQ(running(), "a@1 b@2");
  EXPECT_EQ(first_.untaken(), 2U);
  end("a", Conclusion::failure);
  EXPECT_EQ(running(), "b@2 c@1");
  EXPECT_EQ(first_.results.at("a").conclusion, Conclusion::failure);
  EXPECT_TRUE(first_.leases.at("a").expired());
  EXPECT_EQ(host_.admitted, (std::set<std::string>{"b", "c"}));
}

TEST_F(Supervising, QueuesWithABacklogTakeTurns) {
  start(1);
  add(first_, {"a1", "a2", "a3"});
  add(second_, {"b1", "b2"});
  for (const auto* id : {"a1", "b1", "a2", "b2", "a3"}) {
    ASSERT_EQ(running(), concat(id, "@1"));
    end(id);
  }
}

TEST_F(Supervising, AJobThatWasOnItsWayWaitsAheadOfAllThatAreNotTaken) {
  start(1);
  add(first_, {"a1", "a2"});
  deliver(second_, "late");
  EXPECT_EQ(running(), "a1@1");
  end("a1");
  EXPECT_EQ(running(), "late@1");
  EXPECT_EQ(first_.untaken(), 1U);
}

TEST_F(Supervising, ADrainRunsWhatWasTakenAndTakesNoMore) {
  start(1);
  add(first_, {"a1", "a2"});
  deliver(second_, "late");
  supervisor_->drain();
  end("a1");
  EXPECT_EQ(running(), "late@1");
  EXPECT_FALSE(outcome_);
  end("late");
  EXPECT_TRUE(supervisor_->stopped());
  EXPECT_EQ(first_.untaken(), 1U);
  EXPECT_TRUE(second_.results.contains("late"));
}

TEST_F(Supervising, ADrainThatTakesTooLongCancelsEvenWhatBeginsLater) {
  settings_.supervisor.drain_timeout = 1ms;
  start(1);
  add(first_, {"a"});
  deliver(second_, "late");
  supervisor_->drain();
  run_until([&] { return !job("a").requests.empty(); });
  EXPECT_THAT(job("a").requests.at(0).reason, ::testing::HasSubstr("drain_timeout"));
  end("a");
  EXPECT_EQ(job("late").requests.size(), 1U);
}

TEST_F(Supervising, OnceTakesOneJobThoughMoreSlotsAreFree) {
  options_.once = true;
  start(2);
  add(first_, {"a", "b"});
  end("a");
  EXPECT_TRUE(supervisor_->stopped());
  EXPECT_EQ(first_.untaken(), 1U);
}

TEST_F(Supervising, OnceTakesNoSecondJobWhileTheFirstWaitsToBegin) {
  options_.once = true;
  host_.tickets = {{"forgotten", ticket_in(1)}};
  start(2);
  EXPECT_FALSE(supervisor_->draining());
  deliver(second_, "first");
  EXPECT_TRUE(supervisor_->draining());
  add(first_, {"second"});
  end("forgotten");
  end("first");
  EXPECT_TRUE(supervisor_->stopped());
  EXPECT_EQ(first_.untaken(), 1U);
}

TEST_F(Supervising, AJobThatNoQueueKnowsIsCancelledAndKeepsItsSlotUntilItHasEnded) {
  host_.tickets = {{"forgotten", ticket_in(1)}};
  first_.add(job_named("new"));
  start(1);
  EXPECT_EQ(running(), "forgotten@1");
  EXPECT_THAT(job("forgotten").requests.at(0).reason, ::testing::HasSubstr("lost its record"));
  end("forgotten");
  EXPECT_EQ(running(), "new@1");
  EXPECT_TRUE(host_.tickets.empty());
}

TEST_F(Supervising, AJobThatComesAsNewIsNotRunIfItMayHaveBegun) {
  start(1);
  host_.tickets = {{"begun", ticket_in(1)}, {"unknown", input_error("torn")}};
  add(first_, {"begun", "unknown", "new"});
  EXPECT_EQ(running(), "new@1");
  for (const auto* id : {"begun", "unknown"})
    EXPECT_THAT(first_.results.at(id).reason, ::testing::HasSubstr("may have run already"));
}

TEST_F(Supervising, StopsWhenNoJobComes) {
  options_.idle_timeout = 1ms;
  start(1);
  run_until([&] { return outcome_.has_value(); });
  EXPECT_TRUE(supervisor_->stopped());
}

TEST_F(Supervising, BeginsNothingWhileItLeavesUnlessItDrainsAfterAll) {
  start(1);
  add(first_, {"a"});
  deliver(second_, "late");
  loop_.run(supervisor_->leave());
  end("a");
  EXPECT_EQ(running(), "");
  supervisor_->drain();
  EXPECT_EQ(running(), "late@1");
}

TEST_F(Supervising, ALeaseCarriesNewsBothWays) {
  start(1);
  add(first_, {"a"});
  const auto lease = first_.leases.at("a").lock();
  const auto before = first_.journal_news["a"];
  job("a").progress().notify();
  settle();
  EXPECT_EQ(first_.journal_news["a"], before + 1);

  EXPECT_FALSE(job("a").is_cleared);
  lease->grant_clearance();
  EXPECT_TRUE(job("a").is_cleared);
  lease->cancel({"enough"});
  supervisor_->cancel("a", {"now", true});
  ASSERT_EQ(job("a").requests.size(), 2U);
  EXPECT_EQ(job("a").requests[0].reason, "enough");
  EXPECT_TRUE(job("a").requests[1].force);

  // A queue that holds on to the lease does not hold the slot.
  add(first_, {"b"});
  end("a");
  EXPECT_EQ(running(), "b@1");
}

TEST_F(Supervising, AClearanceThatCameWhileAJobWaitedIsPassedOn) {
  start(1);
  add(first_, {"a"});
  deliver(second_, "late");
  second_.leases.at("late").lock()->grant_clearance();
  end("a");
  EXPECT_TRUE(job("late").is_cleared);
}

TEST_F(Supervising, AWaitingJobIsCancelledWithoutAWorker) {
  start(1);
  add(first_, {"a1", "a2"});
  deliver(second_, "by-queue");
  deliver(second_, "by-name");
  second_.leases.at("by-queue").lock()->cancel({"superseded"});
  supervisor_->cancel("by-name", {"on request"});
  end("a1");
  EXPECT_EQ(second_.results.at("by-queue").conclusion, Conclusion::cancelled);
  EXPECT_EQ(second_.results.at("by-name").reason, "on request");
  EXPECT_EQ(running(), "a2@1");
  EXPECT_EQ(host_.jobs.size(), 2U);
}

TEST_F(Supervising, OnlyForceStopsTheQueuesRetrying) {
  start(1);
  add(first_, {"a"});
  supervisor_->cancel_all({"stop"});
  EXPECT_TRUE(first_.retries);
  supervisor_->cancel_all({"stop", true});
  EXPECT_FALSE(first_.retries || second_.retries);
  EXPECT_EQ(job("a").requests.size(), 2U);
}

TEST_F(Supervising, AdoptedJobsKeepTheirSlotsThoughThereAreFewerNow) {
  first_.left_over = {job_named("unbegun"), job_named("a")};
  second_.left_over = {job_named("b")};
  host_.tickets = {{"a", ticket_in(3)}, {"b", ticket_in(2)}};
  first_.add(job_named("new"));
  start(1);
  EXPECT_EQ(running(), "a@3 b@2");
  EXPECT_TRUE(job("a").is_adopted);
  end("b");
  EXPECT_EQ(running(), "a@3");
  end("a");
  EXPECT_EQ(running(), "unbegun@1");
  EXPECT_FALSE(job("unbegun").is_adopted);
}

TEST_F(Supervising, AJobWithADamagedTicketFailsAndHoldsNoSlot) {
  first_.left_over = {job_named("damaged"), job_named("unbegun")};
  host_.tickets = {{"damaged", input_error("torn")}};
  start(1);
  EXPECT_EQ(first_.results.at("damaged").reason, "The job's ticket is damaged: torn");
  EXPECT_EQ(host_.abandoned, Strings{"damaged"});
  EXPECT_EQ(running(), "unbegun@1");
}

TEST_F(Supervising, ATicketThatCannotBeReadLeavesEveryJobUntouched) {
  first_.left_over = {job_named("a"), job_named("newer")};
  host_.tickets = {{"a", ticket_in(1)}, {"newer", machine_error("a newer stoker wrote it")}};
  start(2);
  EXPECT_FALSE(outcome_.value_or(success()));
  EXPECT_TRUE(host_.jobs.empty());
  EXPECT_TRUE(first_.results.empty());
}

TEST_F(Supervising, TheAllowListsGoByWhoSubmittedAJobAndNotByItsQueue) {
  settings_.admission.allowed_repositories = {"other/*"};
  first_.add(job_named("servers"));
  second_.add(job_named("owners", Submitter::owner));
  start(2);
  EXPECT_THAT(job("servers").job.refusal, ::testing::HasSubstr("allowed_repositories"));
  EXPECT_EQ(job("owners").job.refusal, "");
}

TEST_F(Supervising, AListedRepositoryIsStillRefusedForAnotherEvent) {
  settings_.admission = {{"OCTO/*"}, {"schedule"}};
  start(1);
  add(first_, {"a"});
  EXPECT_THAT(job("a").job.refusal, ::testing::HasSubstr("allowed_events"));
}

TEST_F(Supervising, AResultThatCannotBeStoredIsOfferedAgain) {
  options_.retry_delay = 1ms;
  first_.refused_results = 3;
  start(1);
  add(first_, {"a", "b"});
  job("a").end();
  run_until([&] { return host_.jobs.contains("b"); });
  EXPECT_EQ(first_.results.at("a").conclusion, Conclusion::success);
}

TEST_F(Supervising, AResultThatCannotBeStoredHoldsItsSlotButNotADrain) {
  options_.retry_delay = 1h;
  first_.refused_results = 1000;
  start(1);
  add(first_, {"a", "b"});
  end("a");
  EXPECT_EQ(running(), "a@1");
  supervisor_->drain();
  settle();
  EXPECT_TRUE(supervisor_->stopped());
  EXPECT_TRUE(first_.results.empty());
}

TEST_F(Supervising, AQueueIsAskedAgainAfterAFaultThatMayPassAndNotAfterAnother) {
  Strings endings;
  options_.retry_delay = 1ms;
  options_.on_queue_end = [&](const queue::Queue& /*queue*/, const Result<>& outcome) {
    if (!outcome) endings.push_back(outcome.error().message);
  };
  first_.fail_with(machine_error("busy"));
  second_.fail_with(input_error("removed"));
  first_.add(job_named("a"));
  second_.add(job_named("b"));
  start(2);
  run_until([&] { return host_.jobs.contains("a"); });
  EXPECT_EQ(running(), "a@1");
  EXPECT_EQ(endings, Strings{"removed"});
}

TEST_F(Supervising, TakesNoJobWhileADiskIsFull) {
  start(2);
  add(first_, {"a", "b", "c"});
  host_.disk_trouble = "Only 1 MiB is free.";
  end("a");
  EXPECT_EQ(supervisor_->pause(), "Only 1 MiB is free.");
  EXPECT_EQ(running(), "b@2");
  EXPECT_EQ(host_.evictions.at(0), std::vector{2});

  host_.disk_trouble.clear();
  end("b");
  EXPECT_EQ(supervisor_->pause(), "");
  EXPECT_EQ(running(), "c@1");
}

TEST_F(Supervising, AJobThatWasOnItsWayWaitsWhileNothingCanBeWritten) {
  start(2);
  add(first_, {"a"});
  host_.disk_obstacle = {"It is read-only."};
  deliver(first_, "late");
  EXPECT_EQ(supervisor_->pause(), "It is read-only.");
  EXPECT_EQ(running(), "a@1");

  host_.disk_obstacle = {};
  end("a");
  EXPECT_THAT(running(), ::testing::StartsWith("late@"));
  EXPECT_TRUE(host_.evictions.empty());
}

TEST_F(Supervising, NoJobBeginsDuringAnEviction) {
  host_.disk_trouble = "Only 1 MiB is free.";
  host_.eviction_end = std::make_unique<StopToken>();
  start(1);
  deliver(first_, "late");
  EXPECT_EQ(running(), "");
  host_.eviction_end->request_stop();
  EXPECT_EQ(running(), "late@1");
}

TEST_F(Supervising, AJobRunsWithoutTheStoreAndIsToldSo) {
  host_.admission = machine_error("no port");
  start(1);
  add(first_, {"a"});
  EXPECT_THAT(job("a").job.set_up_notes, ::testing::ElementsAre(::testing::HasSubstr("no port")));
}

}  // namespace
}  // namespace stoker::daemon
