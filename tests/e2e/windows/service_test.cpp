#include "common/crypto/crypto.hpp"
#include "platform/files.hpp"
#include "platform/finished_program.hpp"
#include "tests/e2e/harness.hpp"

namespace stoker::testing {
namespace {

// These change the machine, so they need an administrator. Each has an instance of its own.
class WindowsService : public EndToEnd {
 protected:
  WindowsService() {
    default_shell_ = "cmd";
    environment_.set("STOKER_DIR", folder_.string());
    // A service gets none of this process's variables.
    box_.write(folder_ / ".path", environment_.get("PATH"));
    box_.write(folder_ / ".env", concat("BOX=", box_.path().string()));
  }

  void TearDown() override {
    open_gate();
    EXPECT_EQ(service("uninstall").exit_code, 0);
    EndToEnd::TearDown();
  }

  [[nodiscard]] Finished service(const std::string& verb, Strings options = {}) const {
    options.insert(options.begin(), {"service", verb, "--instance", instance_});
    return stoker(options);
  }

  [[nodiscard]] Finished install() const {
    return service("install", {"--dir", folder_.string(), "--account", "LocalSystem"});
  }

  [[nodiscard]] std::string state() const {
    return parse_json(service("status", {"--json"}).output)["state"].to_string();
  }

  // Empty if there is no such key.
  [[nodiscard]] std::string registry(std::string_view below_services) const {
    const auto key =
        concat(R"(HKLM\SYSTEM\CurrentControlSet\Services\)", below_services, "stoker-", instance_);
    const auto query = platform::run_to_end("reg", {"query", key}, environment_, {});
    return query && query->exit_code == 0 ? query->output : "";
  }

  std::string instance_ = random_hex(4);
  Path folder_ = box_.path() / "it's 100% café";
};

TEST_F(WindowsService, IsInstalledRunsAJobDrainsAndIsRemoved) {
  for (int i = 0; i < 2; ++i)
    EXPECT_THAT(install().output, HasSubstr("It runs as LocalSystem in " + folder_.string()));
  EXPECT_EQ(state(), "stopped");
  EXPECT_THAT(registry(""), HasSubstr("PreshutdownTimeout    REG_DWORD    0x5265c00"));
  EXPECT_THAT(registry("EventLog\\Application\\"), HasSubstr("EventMessageFile"));
  for (int i = 0; i < 2; ++i) ASSERT_THAT(service("start").output, HasSubstr("is running."));
  EXPECT_EQ(service("status").exit_code, 0);

  write_job("steps: [{run: \"echo ready\\npuppet wait\\necho done\"}]");
  auto job = start({"submit", "-f", "ci.yml"});
  ASSERT_TRUE(job.wait_for("Z ready"));
  auto stop = start({"service", "stop", "--instance", instance_});
  ASSERT_TRUE(stop.wait_for("Stopping once the running jobs have ended"));
  const auto draining = [&] {
    return contains(box_.read(folder_ / "logs/stoker.log"), "Draining");
  };
  while (!draining()) ASSERT_EQ(stoker({"status"}).exit_code, 0);
  EXPECT_EQ(state(), "stopping");
  open_gate();
  EXPECT_EQ(job.wait(), 0);
  EXPECT_THAT(job.output(), HasSubstr("Z done\n"));
  EXPECT_EQ(stop.wait(), 0);
  EXPECT_EQ(state(), "stopped");
  EXPECT_THAT(service("stop").output, HasSubstr("is stopped."));

  EXPECT_THAT(service("uninstall").output, HasSubstr("is kept"));
  EXPECT_EQ(state(), "not installed");
  EXPECT_EQ(registry("") + registry("EventLog\\Application\\"), "");
  EXPECT_THAT(box_.read(folder_ / "jobs/local-1/job.log"), HasSubstr("Z done\n"));
}

TEST_F(WindowsService, RunsAsNetworkServiceInProgramDataByDefault) {
  const auto folder = Path(environment_.get("ProgramData")) / ("stoker-" + instance_);
  EXPECT_THAT(service("install").output,
              HasSubstr("as NT AUTHORITY\\NetworkService in " + folder.string()));
  EXPECT_THAT(service("start").output, HasSubstr("is running."));
  EXPECT_THAT(stoker({"status", "--dir", folder.string()}).output, HasSubstr("is serving"));
  EXPECT_EQ(service("uninstall").exit_code, 0);
  EXPECT_TRUE(platform::remove_tree(folder));
}

TEST_F(WindowsService, ThatCannotStartSaysWhereToLook) {
  ASSERT_EQ(install().exit_code, 0);
  box_.write(folder_ / "stoker.yml", "solts: 2");
  const auto started = service("start");
  EXPECT_EQ(started.exit_code, 1);
  EXPECT_THAT(started.output, HasSubstr("Event Viewer"));
  EXPECT_EQ(state(), "failed");
  EXPECT_THAT(install().output, HasSubstr("Did you mean \"slots\"?"));
}

TEST_F(WindowsService, ARefusedInstallNamesItsCauseAndLeavesNothing) {
  const auto fresh = (box_.path() / "new" / "data").string();
  box_.write("file", "");
  EXPECT_THAT(service("install", {"--dir", fresh, "--account", "nobody-here"}).output,
              HasSubstr("there is no account \"nobody-here\""));
  EXPECT_THAT(service("install", {"--dir", "../file/data", "--account", "LocalSystem"}).output,
              HasSubstr("cannot use the folder"));
  EXPECT_THAT(service("install", {"--dir", fresh}).output, HasSubstr("it is in your profile"));
  EXPECT_THAT(service("install", {"--dir", "C:\\a%OS%b"}).output,
              HasSubstr("would replace the variable"));
  EXPECT_THAT(service("install", {"--dir", fresh, "--password-file", "../file"}).output,
              HasSubstr("NetworkService has no password"));
  EXPECT_THAT(service("install", {"--user"}).output, HasSubstr("Leave out --user"));
  EXPECT_THAT(service("start").output, HasSubstr("is not installed"));
  EXPECT_THAT(stoker({"start", "--service", "x"}).output, HasSubstr("service manager alone"));
  EXPECT_FALSE(platform::path_exists(box_.path() / "new"));
  EXPECT_EQ(registry("") + registry("EventLog\\Application\\"), "");
}

TEST_F(WindowsService, IsReloadedWhileAJobRunsOn) {
  ASSERT_EQ(install().exit_code, 0);
  ASSERT_EQ(service("start").exit_code, 0);
  write_job("steps: [{run: \"echo ready\\npuppet wait\\necho done\"}]");
  auto submitted = start({"submit", "-f", "ci.yml"});
  ASSERT_TRUE(submitted.wait_for("Z ready"));
  box_.write(folder_ / "stoker.yml", "solts: 3");
  EXPECT_THAT(service("reload").output, HasSubstr("Did you mean \"slots\"?"));
  box_.write(folder_ / "stoker.yml", "slots: 3\nmemory_limit: 4GiB");
  ASSERT_THAT(service("reload").output, HasSubstr("has been reloaded"));
  EXPECT_THAT(stoker({"status"}).output, HasSubstr("1 of 3 slot(s) busy"));
  open_gate();
  EXPECT_THAT(stoker({"logs", "-f", "1"}).output, HasSubstr("Z done"));
  open_gate();
  EXPECT_EQ(stoker({"submit", "-f", "ci.yml"}).exit_code, 0);
}

TEST_F(WindowsService, IsUpgradedWhileAJobRunsOn) {
  const auto installed = box_.path() / "installed" / "stoker.exe";
  const auto beside = platform::list_directory(library_path());
  for (const auto& file : *beside) {
    if (file.extension() != ".dll" && file.filename() != installed.filename()) continue;
    ASSERT_TRUE(platform::copy_file(file, installed.parent_path() / file.filename()));
  }
  const Strings words{"service", "install",        "--instance", instance_,
                      "--dir",   folder_.string(), "--account",  "LocalSystem"};
  ASSERT_EQ(Program(installed, words, project_, environment_).wait(), 0);
  ASSERT_EQ(service("start").exit_code, 0);
  write_job("steps: [{run: \"echo ready\\npuppet wait\\necho done\"}]");
  auto submitted = start({"submit", "-f", "ci.yml"});
  ASSERT_TRUE(submitted.wait_for("Z ready"));
  box_.write(folder_ / "stoker.yml", "solts: 3");
  EXPECT_THAT(service("upgrade").output, HasSubstr("the old program stays"));
  box_.write(folder_ / "stoker.yml", "slots: 3");
  ASSERT_THAT(service("upgrade").output, HasSubstr("Upgraded " + installed.string()));
  EXPECT_THAT(stoker({"status"}).output, HasSubstr("1 of 3 slot(s) busy"));
  open_gate();
  EXPECT_THAT(stoker({"logs", "-f", "1"}).output, HasSubstr("Z done"));
}

}  // namespace
}  // namespace stoker::testing
