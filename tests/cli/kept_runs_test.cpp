#include "agent/cli/sources/kept_runs.hpp"

#include <gmock/gmock.h>

#include "tests/support/files.hpp"

namespace stoker::cli {
namespace {

class KeptRunStore : public ::testing::Test {
 protected:
  // Of one job for each size of log.
  std::int64_t add(const std::vector<std::size_t>& sizes) {
    KeptRun run{.files = {"ci.yml"}, .runs = {{.number = 1}}};
    for (const auto size : sizes) {
      auto& jobs = run.runs.front().jobs;
      jobs.push_back({.number = std::ssize(jobs) + 1});
      box_.write(Path("journals") / jobs.back().id() / "job.log", std::string(size, 'x'));
    }
    const auto first = kept_.add(std::move(run), box_.path() / "journals");
    return first ? *first : -1;
  }

  testing::Sandbox box_;
  KeptRuns kept_{box_.path(), {.count = 5, .size = 10'000, .one_log = 3000}};
};

TEST_F(KeptRunStore, NumbersJobsOnAndKeepsOnlySoManyRuns) {
  EXPECT_EQ(add({1, 2, 3}), 1);
  EXPECT_EQ(add({4, 5}), 4);
  EXPECT_EQ(kept_.read(4).value().runs.at(0).jobs.at(1).number, 5);
  EXPECT_EQ(platform::size_of(kept_.folder_of(4, 5).log()), 5U);
  for (const std::int64_t first : {6, 7, 8, 9}) EXPECT_EQ(add({1}), first);
  EXPECT_THAT(kept_.list(), ::testing::ElementsAre(9, 8, 7, 6));

  box_.write("runs/9/run.json", "{");
  EXPECT_FALSE(kept_.read(9));
  EXPECT_EQ(add({1}), 10);
}

TEST_F(KeptRunStore, KeepsOnlySoMuch) {
  EXPECT_EQ(add({3001, 3000, 2001, 2000}), 1);
  for (const int job : {1, 3})
    EXPECT_THAT(box_.read(concat("runs/1/local-", job, "/job.log")),
                ::testing::HasSubstr("not kept"));
  EXPECT_EQ(kept_.read(1).value().size, 5000U);
  add({3000});
  add({3000});
  EXPECT_THAT(kept_.list(), ::testing::ElementsAre(6, 5));
}

}  // namespace
}  // namespace stoker::cli
