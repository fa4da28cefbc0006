#include "agent/daemon/api/metrics.hpp"

#include <gmock/gmock.h>

namespace stoker::testing {
namespace {

using ::testing::HasSubstr;

TEST(Metrics, ALabelStaysTextAndTheirNumberIsBounded) {
  daemon::Metrics metrics;
  metrics.count("a\"} 1\nforged\\", Conclusion::failure, {});
  for (int i = 0; i < 300; ++i) metrics.count(concat("octo/", i), Conclusion::success, {});
  const auto text = metrics.render({});
  EXPECT_THAT(text, HasSubstr(R"({repository="a\"} 1\nforged\\",conclusion="failure"} 1)"));
  EXPECT_THAT(text, HasSubstr(R"({repository="other",conclusion="success"} 101)"));
}

}  // namespace
}  // namespace stoker::testing
