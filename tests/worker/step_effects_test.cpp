#include "agent/worker/state/step_effects.hpp"

#include <gmock/gmock.h>

namespace stoker::worker {
namespace {

TEST(StepEffects, ValuesCountForTheWholeJobUnlessNothingCanReadThem) {
  const std::string large(std::size_t{12} * 1024 * 1024, 'x');
  JobState job;
  StepEffects first(job, nullptr, "/action");
  ASSERT_TRUE(first.keep(first.exported(), "a", large));
  ASSERT_TRUE(first.keep(first.exported(), "a", large)) << "It replaces the other";
  ASSERT_TRUE(first.keep(first.outputs, "b", large));

  StepEffects second(job, nullptr, "/other");
  const auto refused = second.keep(second.saved_state(), "c", large);
  ASSERT_FALSE(refused);
  EXPECT_THAT(refused.error().message, ::testing::HasSubstr("more than 32 MiB"));
  EXPECT_TRUE(second.saved_state().empty());

  first.discard_outputs();
  EXPECT_TRUE(second.keep(second.saved_state(), "c", large));
}

TEST(StepEffects, TheFolderAddedLastComesFirstAndOnlyOnce) {
  JobState job;
  HeldBack held;
  StepEffects plain(job, nullptr, "");
  StepEffects background(job, &held, "");
  plain.listed_paths = {"a", "b", "c", "a"};
  background.listed_paths = {"b", "d"};
  ASSERT_TRUE(plain.add_listed_paths());
  ASSERT_TRUE(background.add_listed_paths());
  EXPECT_EQ(job.added_paths, (Strings{"a", "c", "b"}));
  Object steps;
  background.reveal(steps, "id");
  EXPECT_EQ(job.added_paths, (Strings{"d", "b", "a", "c"}));
}

}  // namespace
}  // namespace stoker::worker
