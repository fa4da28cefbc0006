#include "tests/e2e/isolation/levels.hpp"

#include "platform/machine.hpp"

namespace stoker::testing {
namespace {

// In a user namespace that may have no others, as in a container or under AppArmor.
constexpr std::string_view kRefuseNamespaces =
    R"(unshare --map-current-user --keep-caps sh -c 'echo 0 > /proc/sys/user/max_user_namespaces; exec setpriv --inh-caps=-all --ambient-caps=-all "$@"' - )";
constexpr std::string_view kBecomeNobody = "setpriv --reuid=65534 --regid=65534 --clear-groups ";

}  // namespace

void AtEachLevel::SetUp() {
  NOT_ON_WINDOWS("namespaces");
  const auto& wanted = GetParam();
  has_root_ = shell("id -u") == "0";
  if (wanted.is_root) {
    REQUIRE_ROOT();
  }
  const bool has_namespaces = shell("unshare -Urmpf --mount-proc echo yes 2>&- || true") == "yes";
  if (!has_namespaces && level() != "basic") {
    ASSERT_FALSE(in_ci()) << "It needs user namespaces";
    GTEST_SKIP() << "It needs user namespaces";
  }
  // The build folder may be closed to other accounts.
  shell(R"(
    cd "$BOX"; chmod 755 .; mkdir -p data/app shared; mkfifo -m 666 shared/gate; chmod 777 shared data/app
    ln "$STOKER" stoker 2>&- || cp "$STOKER" stoker)");
  environment_.erase("STOKER_ISOLATION");
  environment_.set_all(
      {{"PATH", "/usr/bin:/bin:/usr/sbin"},
       {"SHARED", (box_.path() / "shared").string()},
       {"STOKER_SHARED_PATHS", (box_.path() / "shared").string()},
       {"STOKER_PASS_ENV", "BOX, SHARED"},
       // LeakSanitizer has to trace its own process, which a worker does not allow.
       {"ASAN_OPTIONS", environment_.get("ASAN_OPTIONS") + ":detect_leaks=0"}});
  const auto command = concat("shift; exec ", has_root_ && !wanted.is_root ? kBecomeNobody : "",
                              level() == "basic" && has_namespaces ? kRefuseNamespaces : "",
                              R"("$BOX/stoker" "$@")");
  launcher_ = {"/bin/sh", "-c", command, "-"};
  if (has_root_)
    launcher_ = {
        "/usr/bin/unshare", "-m", "sh", "-c", R"(mount --bind "$BOX/data" /srv; )" + command, "-"};
}

bool AtEachLevel::denies_access() {
  return level() != "basic" || platform::has_landlock();
}

void AtEachLevel::give_files_to_account() const {
  if (has_root_ && !GetParam().is_root)
    shell(
        R"(cd "$BOX"; chown 65534:65534 .; chown -hR 65534:65534 home project tmp $(ls -d runner 2>&-))");
}

Path AtEachLevel::work_folder() const {
  return box_.path() / (GetParam().has_job_user ? "runner-work" : "runner/_work");
}

void AtEachLevel::start_daemon(Strings options) {
  if (!daemon_) give_files_to_account();
  options.insert(options.begin(), {"start", "--slots", "2"});
  if (GetParam().has_job_user) options.insert(options.end(), {"--job-user", "nobody"});
  daemon_.emplace(start(options));
  daemon_->wait_for("Isolation: fresh (" + level());
}

void AtEachLevel::stop_daemon() {
  EXPECT_EQ(stoker({"drain", "--wait"}).exit_code, 0);
}

Program AtEachLevel::start_job(std::string_view keys, const Strings& options) {
  if (!daemon_) start_daemon();
  write_job(keys);
  Strings arguments{"submit", "-f", "ci.yml"};
  arguments.insert(arguments.end(), options.begin(), options.end());
  return start(arguments);
}

RunResult AtEachLevel::finish_job(Program& submitted) {
  RunResult result;
  result.exit_code = submitted.wait();
  result.output = submitted.output();
  for (const auto line : split_lines(result.output)) {
    if (const auto stamped = split_once(line, "Z ")) result.log.emplace_back(stamped->after);
  }
  return result;
}

RunResult AtEachLevel::submit(std::string_view keys, const Strings& options) {
  auto submitted = start_job(keys, options);
  return finish_job(submitted);
}

Strings AtEachLevel::as_fork() const {
  box_.write("fork.json", R"({"pull_request": {"number": 1,
    "head": {"ref": "fix", "repo": {"full_name": "stranger/project"}},
    "base": {"ref": "main", "repo": {"full_name": "local/project"}}}})");
  return {"--payload", (box_.path() / "fork.json").string()};
}

INSTANTIATE_TEST_SUITE_P(Isolation, AtEachLevel,
                         ::testing::Values(Installation{"Root", "full", true},
                                           Installation{"JobUser", "full", true, true},
                                           Installation{"Ordinary", "rootless"},
                                           Installation{"RootWithoutNamespaces", "basic", true},
                                           Installation{"OrdinaryWithoutNamespaces", "basic"}),
                         [](const auto& one) { return one.param.name; });

}  // namespace stoker::testing
