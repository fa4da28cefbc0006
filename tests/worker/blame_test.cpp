#include "agent/worker/job/blame.hpp"

#include <gmock/gmock.h>

#include "platform/path.hpp"

namespace stoker::worker {
namespace {

TEST(Blame, SparesTheMachineWhereAJobCouldHaveDoneIt) {
  WorkOrder order;
  order.settings.work_directory = "work";
  order.slot = 2;
  order.job.contexts = Object{{"github", Object{{"repository", "octo/app"}}}};
  const auto blames = [&](const Path& path) {
    return is_machines_fault(machine_error(concat("cannot make ", path.string())), order);
  };
  const auto slot = Path("work") / "_slot2";
  EXPECT_TRUE(blames(slot / "_job"));
  EXPECT_FALSE(blames(slot / "app" / "app"));
  EXPECT_FALSE(blames(slot / "app@octo" / "app"));
  EXPECT_FALSE(blames(Path("cache") / "warm-app-1234" / "tools"));
  EXPECT_FALSE(is_machines_fault(input_error("it is not a repository's name"), order));
}

TEST(Blame, AStartHookMayTurnAForkAway) {
  Job job;
  EXPECT_TRUE(start_hook_speaks_of_machine(job));
  const Object pull{{"head", Object{{"repo", Object{{"full_name", "stranger/app"}}}}},
                    {"base", Object{{"repo", Object{{"full_name", "octo/app"}}}}}};
  const Object event{{"pull_request", pull}};
  job.contexts = Object{{"github", Object{{"repository", "octo/app"}, {"event", event}}}};
  EXPECT_FALSE(start_hook_speaks_of_machine(job));
}

}  // namespace
}  // namespace stoker::worker
