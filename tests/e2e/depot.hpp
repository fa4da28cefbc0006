#pragma once

#include "tests/e2e/harness.hpp"

// Without the channel that ./dev prepares, the test is skipped, but in CI that is a failure.
#define REQUIRE_CONDA_FORGE()                                             \
  REQUIRE_TOOL("micromamba");                                             \
  if (!link_conda_forge()) {                                              \
    ASSERT_FALSE(in_ci()) << "The local conda channel is missing";        \
    GTEST_SKIP() << "The local conda channel is missing; run ./dev test"; \
  }

namespace stoker::testing {

// Runs depot.py beside each test, on the folder $BOX/server.
class WithDepot : public EndToEnd {
 protected:
  void SetUp() override;

  // Makes real packages of conda-forge the channel of that name.
  [[nodiscard]] bool link_conda_forge() const;
  // Leaves only the named programs on PATH.
  void restrict_path_to(std::string_view programs);

  std::optional<Program> server_;
  std::string url_;
};

}  // namespace stoker::testing
