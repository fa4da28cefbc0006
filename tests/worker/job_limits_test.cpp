#include <gmock/gmock.h>

#include "agent/expression/template.hpp"
#include "agent/worker/step/command_files.hpp"
#include "platform/files.hpp"
#include "tests/support/files.hpp"

namespace stoker::worker {
namespace {

TEST(JobLimits, SummariesAndAnnotationsCountForTheWholeJob) {
  const testing::Sandbox box;
  const journal::JobFolder folder(box.path());
  auto writer = *journal::Writer::open(folder, [] {});
  JobLog job_log{writer};
  job_log.summary_bytes = std::size_t{8} * 1024 * 1024 - 10;
  job_log.annotation_bytes = std::size_t{2} * 1024 * 1024;
  StepLog log(job_log, 1, "step", journal::StepKind::workflow);
  log.warning("first-warning");
  log.warning("second-warning");

  const executor::Places places{.temp = box.path()};
  ASSERT_TRUE(platform::make_directory(places.command_files()));
  JobState state;
  StepEffects effects(state, nullptr, "");
  for (const auto* summary : {"it-fits", "too-much"}) {
    const CommandFiles files(places);
    ASSERT_TRUE(platform::write_file(files.path_of("step_summary"), summary));
    files.apply(effects, log);
  }
  EXPECT_FALSE(effects.command_failed);

  ASSERT_TRUE(writer.flush());
  const auto events = box.read(folder.events().filename());
  EXPECT_TRUE(contains(events, "first-warning") && contains(events, "it-fits")) << events;
  EXPECT_FALSE(contains(events, "second-warning") || contains(events, "too-much")) << events;
  const auto lines = box.read(folder.log().filename());
  EXPECT_TRUE(contains(lines, "second-warning") && contains(lines, "8 MiB together")) << lines;
}

TEST(JobLimits, AMappingCannotHoldEndlessCopiesOfAValue) {
  const expression::Scope scope{{{"env", std::string(std::size_t{1024} * 1024, 'x')}}};
  Template mapping{.kind = Template::Kind::mapping};
  for (int count = 1; count <= 17; ++count) {
    mapping.children.push_back(Template::literal(concat("V", count)));
    mapping.children.push_back(Template::expression("env"));
    if (count < 16) continue;
    EXPECT_EQ(mapping.evaluate(scope).has_value(), count == 16);
  }
}

}  // namespace
}  // namespace stoker::worker
