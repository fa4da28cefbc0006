#include <gtest/gtest.h>

#include "platform/files.hpp"
#include "tests/fuzz/targets.hpp"
#include "tests/support/files.hpp"

namespace stoker::testing {
namespace {

// A target aborts, or a sanitizer does, if it finds a fault. What has once done so is a seed.
TEST(Fuzzing, EveryTargetHasSeedsAndTakesThemCutAnywhere) {
  for (const auto& [name, target] : fuzz_targets()) {
    const auto seeds = platform::list_directory(testing::test_source("fuzz/seeds") / name);
    ASSERT_TRUE(seeds && !seeds->empty()) << name;
    for (const auto& seed : *seeds) {
      const auto bytes = platform::read_file(seed, 100'000);
      ASSERT_TRUE(bytes) << seed;
      const auto stride = 1 + bytes->size() / 50;
      for (std::size_t cut = 0; cut < bytes->size(); cut += stride)
        target(bytes->substr(0, bytes->size() - cut));
    }
  }
}

}  // namespace
}  // namespace stoker::testing
