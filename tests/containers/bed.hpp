#pragma once

#include "tests/e2e/depot.hpp"

#define REQUIRE_ENGINE(name)                                                  \
  if (!point_at_engine(environment_, name)) {                                 \
    ASSERT_FALSE(in_ci()) << "There is no engine; run ./dev test containers"; \
    GTEST_SKIP() << "There is no engine; run ./dev test containers";          \
  }

namespace stoker::testing {

// False outside the bed, where no test may touch an engine.
bool point_at_engine(StringMap& environment, const std::string& engine);

// Runs stoker on an engine of tests/beds/in_containers.sh, which has the images localhost/bare:1
// and localhost/tools:1. A test fails if it leaves anything in the engine.
class OnEngine : public WithDepot {
 protected:
  void SetUp() override;
  void TearDown() override;

  [[nodiscard]] virtual std::string engine() const = 0;

  // All that the engine has, but for what the bed has given it.
  [[nodiscard]] std::string leftovers() const;
  // In any container too.
  static std::size_t count_processes(std::string_view name);
  // Runs a bash script as an account that owns the sandbox and may use Docker, and has no other
  // rights. $STOKER is a copy that it can reach.
  std::string shell_without_root(std::string_view script) const;  // NOLINT(modernize-use-nodiscard)

 private:
  bool is_in_bed_ = false;
};

class OnDocker : public OnEngine {
 protected:
  [[nodiscard]] std::string engine() const override { return "docker"; }
};

class OnBoth : public OnEngine, public ::testing::WithParamInterface<const char*> {
 protected:
  [[nodiscard]] std::string engine() const override { return GetParam(); }
};

}  // namespace stoker::testing
