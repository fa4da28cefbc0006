#include <gmock/gmock.h>

#include "agent/executor/container/engine/registry.hpp"
#include "agent/executor/container/process_listing.hpp"
#include "agent/executor/container/variables.hpp"
#include "agent/executor/path_map.hpp"
#include "agent/expression/json_text.hpp"
#include "platform/files.hpp"
#include "platform/system.hpp"
#include "tests/support/files.hpp"

namespace stoker::executor::containers {
namespace {

using ::testing::HasSubstr;

class ContainerPlan : public ::testing::Test {
 protected:
  // The engine's options and the volumes, or the refusal.
  [[nodiscard]] std::string outcome_of(const Object& keys) const {
    Object written{{"image", "debian"}};
    written.set_all(keys);
    const auto plan = read_plan(written, {}, {settings_, work_, {work_}});
    if (!plan) return plan.error().one_line();
    auto parts = plan->job->options;
    for (const auto& volume : plan->job->volumes) {
      constexpr std::array kKinds{"anonymous", "of_job", "kept", "folder", "socket"};
      parts.push_back(concat(kKinds.at(static_cast<std::size_t>(volume.kind)), " ",
                             replace_all(volume.source, root_.string(), ""), ":", volume.target));
    }
    return join(parts, "|");
  }

  [[nodiscard]] std::string with_options(std::string text) const {
    return outcome_of({{"options", std::move(text)}});
  }

  testing::Sandbox box_;
  Path root_ = platform::resolve(box_.path());
  Path work_ = root_ / "work";
  ContainerSettings settings_;
};

TEST_F(ContainerPlan, TakesHarmlessOptionsInEveryForm) {
  EXPECT_EQ(with_options(R"(-it -u0 -m=1g -p 80 --cpus=2 --health-cmd "a --privileged" --init)"),
            "-it|--user=0|--memory=1g|--publish=80|--cpus=2|--health-cmd=a --privileged|--init");
  EXPECT_EQ(with_options("-v /a --mount type=volume,src=b,dst=/b,ro"),
            "anonymous :/a|of_job b:/b:ro");
}

TEST_F(ContainerPlan, EachItemOfAServicesCmdIsOneArgument) {
  const Object service{{"image", "debian"}, {"cmd", Array{Value("-c"), Value("a \"b\"")}}};
  const auto plan = read_plan({}, Object{{"db", service}}, {settings_, work_, {work_}});
  ASSERT_TRUE(plan);
  EXPECT_THAT(plan->services.at(0).command, ::testing::ElementsAre("-c", "a \"b\""));
}

TEST_F(ContainerPlan, AnyOtherOptionNeedsTheSetting) {
  for (const auto* options :
       {"--privileged", "--cap-add=ALL", "--pid host", "--network=host", "--device /dev/x", "--",
        "--volumes-from x", "--env-file x", "-itv /:/host", "--some-day", "-v a:/a:rshared",
        "--mount type=volume,dst=/a,volume-opt=device=/"})
    EXPECT_THAT(with_options(options), HasSubstr("container_privileged")) << options;
  settings_.allows_privileged = true;
  EXPECT_EQ(with_options("--privileged --pid host"), "--privileged|--pid|host");
}

TEST_F(ContainerPlan, AFolderMustBeTheJobsOwnOrListed) {
  if (platform::system().is_windows()) GTEST_SKIP() << "It needs the paths of Linux";
  box_.write("work/file", "");
  box_.write("data/file", "");
  ASSERT_TRUE(platform::link_directory(root_ / "data", work_ / "link"));
  for (const auto* options : {"-v ../data:/x", "-v./link:/x", "--volume=/etc:/x",
                              "--mount type=bind,source=/etc,target=/x", "-v ../work2:/x"})
    EXPECT_THAT(with_options(options), HasSubstr("container_volumes")) << options;
  const auto* socket = "-v /var/run/docker.sock:/s";
  EXPECT_THAT(with_options(socket), HasSubstr("container_socket"));

  settings_ = {.shares_engine_socket = true, .allowed_volumes = {(root_ / "data").string(), "big"}};
  EXPECT_EQ(with_options(concat("-v ./link/file:/x:ro -v ./sub:/y -v big:/z ", socket)),
            "folder /data/file:/x:ro|folder /work/sub:/y|kept big:/z|socket :/s");
}

TEST_F(ContainerPlan, NeitherALinkNorAnImagesNameLeadsToTheMachinesFiles) {
  if (platform::system().is_windows()) GTEST_SKIP() << "It needs the paths of Linux";
  ASSERT_TRUE(platform::make_directory(work_));
  ASSERT_TRUE(platform::link_directory(root_ / "absent", work_ / "link"));
  EXPECT_THAT(with_options("-v ./link/below:/x"), HasSubstr("outside the job's own folders"));
  EXPECT_THAT(outcome_of({{"image", "docker-archive:srv/app.tar"}}),
              HasSubstr("is not an image's name"));
  settings_.is_required = true;
  EXPECT_THAT(with_options("-v ./data:/x"), HasSubstr("cannot be a volume"));
}

TEST_F(ContainerPlan, SaysWhatIsMalformed) {
  EXPECT_THAT(with_options("--health-cmd 'a b'"), HasSubstr("Put double quotes around"));
  EXPECT_THAT(with_options("--user"), HasSubstr("--user lacks its value"));
  EXPECT_THAT(outcome_of({{"volumes", Array{"a:b"}}}), HasSubstr("\"a:b\" is not a volume"));
  EXPECT_THAT(outcome_of({{"ports", "80"}}), HasSubstr("\"ports\" is a string"));
  for (const auto* image : {"--privileged", "a b", "dir:/etc", "docker://"})
    EXPECT_THAT(outcome_of({{"image", image}}), HasSubstr("is not an image's name")) << image;
}

TEST(ContainerRegistry, GetsTheJobsTokenOnlyIfItIsGitHubsOwn) {
  const auto password_for = [](const char* image, const char* server) {
    return login_for({.image = image}, Object{{"server_url", server}, {"token", "t"}}).password;
  };
  EXPECT_EQ(password_for("ghcr.io/a/b", "https://github.com"), "t");
  EXPECT_EQ(password_for("ghcr.io/a/b", "https://git.example.com"), "");
  EXPECT_EQ(password_for("ghcr.io.example.com/a/b", "https://github.com"), "");
  EXPECT_EQ(password_for("a/ghcr.io", "https://github.com"), "");
}

TEST(ContainerRegistry, ALoginIsFiledUnderTheImagesHost) {
  const auto key_for = [](const char* image) {
    return (*expression::from_json_text(login_file(image, {"a", "b"})))["auths"].members().keys();
  };
  EXPECT_EQ(key_for("example.com:5000/a/b:1"), Strings{"example.com:5000"});
  EXPECT_THAT(key_for("redis:7").at(0), ::testing::EndsWith("/v1/"));
  EXPECT_EQ(key_for("owner/name"), key_for("redis:7"));
}

TEST(ContainerVariables, TravelInTheFileIfTheyFitALine) {
  const auto packed = pack_variables({{"A-B", " x=y "},
                                      {"DOCKER_TAGS", "a\nb"},
                                      {"#C", "c"},
                                      {"LONG", std::string(70'000, 'x')},
                                      {"LD_PRELOAD", "x.so"}});
  ASSERT_TRUE(packed);
  EXPECT_EQ(packed->file, "A-B= x=y \nLD_PRELOAD=x.so\n");
  EXPECT_EQ(packed->inherited.keys(), (Strings{"DOCKER_TAGS", "#C", "LONG"}));
  for (const auto* name : {"LD_PRELOAD", "PATH", "A*", "https_proxy"})
    EXPECT_FALSE(pack_variables({{name, "x\n"}})) << name;
}

TEST(PathMap, TakesTheDeepestFolderAndWholeNamesOnly) {
  PathMap map;
  map.add("/t", "/temp");
  map.add("/t/home", "/home");
  EXPECT_EQ(map.inside("/t/home/a"), "/home/a");
  EXPECT_EQ(map.inside("/t/homely"), "/temp/homely");
  EXPECT_EQ(map.inside("/tea"), "/tea");
  EXPECT_EQ(map.outside("/home"), "/t/home");
}

std::string stat_line(int pid, int parent, int session, char state = 'S') {
  return concat(pid, " (a) b) ", state, " ", parent, " 0 ", session,
                replace_all(std::string(30, '.'), ".", " 0"), "\n");
}

std::string pids_in(StepProcesses& processes, const std::string& lines, bool is_only_step) {
  const auto found = processes.find_in(
      concat("99\n", lines, stat_line(1, 0, 1), stat_line(99, 0, 99), stat_line(5, 1, 4)),
      is_only_step);
  std::string pids;
  for (const auto& process : found ? *found : std::vector<ListedProcess>())
    pids += concat(process.pid, " ");
  return pids;
}

TEST(StepProcesses, FollowTheMarkSessionsAndParentsAndRememberSessions) {
  StepProcesses processes;
  EXPECT_EQ(pids_in(processes,
                    concat("/proc/10/environ\n", stat_line(8, 10, 8), stat_line(10, 0, 10),
                           stat_line(11, 1, 10), stat_line(12, 1, 10, 'Z'), stat_line(20, 0, 20)),
                    true),
            "8 10 11 ");
  EXPECT_EQ(pids_in(processes, stat_line(11, 1, 10) + stat_line(20, 0, 20), true), "11 ");
  EXPECT_FALSE(processes.find_in("99\n", true));
}

TEST(StepProcesses, WithoutAMarkAreKnownOnlyIfNoOtherStepRuns) {
  StepProcesses processes;
  EXPECT_EQ(pids_in(processes, stat_line(20, 0, 20), false), "");
  EXPECT_EQ(pids_in(processes, stat_line(20, 0, 20), true), "20 ");
}

}  // namespace
}  // namespace stoker::executor::containers
