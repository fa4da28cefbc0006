#include "agent/history/log_loss.hpp"

#include <gmock/gmock.h>

#include "agent/journal/event.hpp"
#include "common/text/text.hpp"
#include "tests/support/files.hpp"

namespace stoker::history {
namespace {

TEST(LogLoss, ShowsInTheEventsWhereverALogWasCut) {
  using ::testing::HasSubstr;
  const testing::Sandbox box;
  const journal::JobFolder folder(box.path());
  std::string events;
  const auto record = [&](std::uint64_t offset, journal::Happening what) {
    events += journal::encode({"", offset, std::move(what)}) + "\n";
    box.write("events.jsonl", events);
  };
  EXPECT_EQ(loss_in_log(folder, Conclusion::cancelled), "");
  EXPECT_THAT(loss_in_log(folder, Conclusion::success), HasSubstr("has no log"));

  box.write("job.log", "0123456789");
  record(10, journal::StepBegan{1});
  EXPECT_EQ(loss_in_log(folder, std::nullopt), "");
  EXPECT_THAT(loss_in_log(folder, Conclusion::failure), HasSubstr("may be incomplete"));
  box.write("job.log", "012");
  EXPECT_THAT(loss_in_log(folder, std::nullopt), HasSubstr("at least 7 byte(s)"));

  // A clean-up has written more than was lost.
  box.write("job.log", std::string(20, 'x'));
  record(4, journal::StepBegan{2});
  record(20, journal::JobEnded{});
  EXPECT_THAT(loss_in_log(folder, Conclusion::failure), HasSubstr("at least 6 byte(s)"));
}

}  // namespace
}  // namespace stoker::history
