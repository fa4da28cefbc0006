// What docs/slots.md promises. The GPUs are stand-ins: files of /dev/null's kind, with their names.
#include "tests/e2e/isolation/levels.hpp"

namespace stoker::testing {
namespace {

// Answers with the address that was called. 10.99.0.1 is not among a job's own, so pasta leads
// there.
constexpr std::string_view kMachinesServers = R"~(
import socket, threading, time
def tcp(listener):
    while True:
        caller = listener.accept()[0]
        caller.sendall(caller.getsockname()[0].encode())
        caller.close()
udp = socket.socket(type=socket.SOCK_DGRAM)
udp.bind(("127.0.0.53", 53))
for place in ("127.0.0.1", 7001), ("0.0.0.0", 7002):
    threading.Thread(target=tcp, args=[socket.create_server(place)]).start()
print("listening", flush=True)
while True:
    text, caller = udp.recvfrom(99)
    if text == b"open":
        threading.Thread(target=tcp, args=[socket.create_server(("127.0.0.1", 7003))]).start()
    udp.sendto(text, caller)
)~";

// The default route has no gateway, as over a tunnel.
constexpr std::string_view kMakeNetwork = R"~(
set -e
ip link set lo up
for link in 88 99; do
  ip link add out$link type bridge; ip address add 10.$link.0.1/24 dev out$link; ip link set out$link up
done
ip route add default dev out88
exec python3 "$BOX/servers.py"
)~";

constexpr std::string_view kMakeDevices = R"~(
set -e
mount -t tmpfs -o mode=755 none "$BOX/dev"
(
  cd "$BOX/dev"
  cp -a /dev/null /dev/zero /dev/random /dev/urandom /dev/fd /dev/stdin /dev/stdout /dev/stderr .
  mkdir net pts shm
  mknod -m 666 net/tun c 10 200
  for gpu in 0 1 2 3 ctl; do mknod -m 666 nvidia$gpu c 1 3; done
)
mount --bind "$BOX/dev" /dev
exec "$@"
)~";

// stoker runs in a network and a /dev of the test's own.
class SharedMachine : public AtEachLevel {
 protected:
  void SetUp() override {
    REQUIRE_ROOT();
    AtEachLevel::SetUp();
    if (IsSkipped() || HasFatalFailure()) return;
    REQUIRE_TOOL("pasta");
    REQUIRE_TOOL("ip");
    REQUIRE_TOOL("python3");
    box_.write("devices.sh", kMakeDevices);
    const auto trouble = shell(R"~(
      mkdir "$BOX/dev"
      unshare -n -m sh "$BOX/devices.sh" sh -c 'ip tuntap add mode tap && ip link add out type bridge' 2>/dev/null ||
        echo "It needs the kernel's tun and bridge drivers, and the right to make devices")~");
    if (!trouble.empty()) {
      ASSERT_FALSE(in_ci()) << trouble;
      GTEST_SKIP() << trouble;
    }
    box_.write("servers.py", kMachinesServers);
    machine_.emplace("/usr/bin/unshare", Strings{"-n", "sh", "-c", std::string(kMakeNetwork)},
                     project_, environment_);
    ASSERT_TRUE(machine_->wait_for("listening")) << machine_->output();
    launcher_.insert(launcher_.begin(),
                     {"/usr/bin/nsenter", "-n", "-t", concat(machine_->pid()), "unshare", "-m",
                      "sh", (box_.path() / "devices.sh").string()});
  }

  std::optional<Program> machine_;
};

TEST_P(SharedMachine, AJobWithItsOwnPortsIsReachedWhenItIsHeld) {
  auto held = start_job("steps: [{run: exit 1}]", {"--hold-on-failure"});
  ASSERT_TRUE(daemon_->wait_for("Holding local-1")) << daemon_->output();
  const auto released = stoker({"continue", "1"});
  ASSERT_EQ(released.exit_code, 0) << released.output;
  EXPECT_THAT(finish_job(held).output, HasSubstr("Ports: its own"));
}

TEST_P(SharedMachine, EachJobHasItsOwnPortsAndGpusAndStillReachesTheMachine) {
  environment_.set_all({{"STOKER_GPUS", "auto"}, {"STOKER_SLOT_ENV", "A=a{slot}, 2:A=second"}});
  start_daemon({"--control-port", "7000"});
  auto first = start_job(R"~(
    steps:
      - run: echo "> $RUNNER_SLOT $A $RUNNER_GPUS $CUDA_VISIBLE_DEVICES $HIP_VISIBLE_DEVICES" $(find /dev/nvidia* -type c)
      - shell: python3 -u {0}
        run: |
          import os, socket
          rendezvous = socket.create_server(("127.0.0.1", 29500))
          print("bound", 29500)
          open(os.environ["SHARED"] + "/gate").read())~");
  ASSERT_TRUE(first.wait_for("Z bound 29500")) << first.output();

  const auto second = submit(R"~(
    steps:
      - run: echo "> $RUNNER_SLOT $A $RUNNER_GPUS $CUDA_VISIBLE_DEVICES" $(find /dev/nvidia* -type c)
      - shell: python3 {0}
        run: |
          import socket
          socket.create_server(("127.0.0.1", 29500))
          udp = socket.socket(type=socket.SOCK_DGRAM)
          udp.connect(("127.0.0.53", 53))
          udp.send(b"open")
          print(">", udp.recv(99).decode())
      - shell: python3 {0}
        run: |
          import socket
          for place in ("127.0.0.1", 7001), ("10.88.0.1", 7002), ("10.99.0.1", 7002), ("127.0.0.1", 7003), ("127.0.0.1", 7000):
              try:
                  print(">", socket.create_connection(place).recv(99).decode())
              except ConnectionRefusedError:
                  print("> refused"))~");
  EXPECT_EQ(second.seen(),
            "2 second 2,3 0,1 /dev/nvidia2 /dev/nvidia3 /dev/nvidiactl|open|"
            "127.0.0.1|10.88.0.1|10.99.0.1|127.0.0.1|refused")
      << second.output;
  EXPECT_THAT(second.output, HasSubstr("Z Ports: its own"));
  shell(R"(echo > "$SHARED/gate")");
  EXPECT_EQ(finish_job(first).seen(), "1 a1 0,1 0,1 0,1 /dev/nvidia0 /dev/nvidia1 /dev/nvidiactl");

  // Podman would leave a process behind.
  environment_.set_all(
      {{"STOKER_SLOTS", "2"}, {"STOKER_GPUS", "3, 4"}, {"STOKER_CONTAINER_ENGINE", "docker"}});
  const auto examined = stoker({"doctor"});
  EXPECT_THAT(examined.output, HasSubstr("ok       ports        each job has its own"));
  EXPECT_THAT(examined.output, HasSubstr("failure  gpus         the driver has no GPU 4"));
  stop_daemon();
  kill(machine_->pid());
  EXPECT_TRUE(wait_for_survivors()) << join(names_of_survivors(), " ");
}

INSTANTIATE_TEST_SUITE_P(Isolation, SharedMachine,
                         ::testing::Values(Installation{"Root", "full", true},
                                           Installation{"JobUser", "full", true, true},
                                           Installation{"Ordinary", "rootless"}),
                         [](const auto& one) { return one.param.name; });

using SlotSettings = EndToEnd;

TEST_F(SlotSettings, SetUpSaysWhenPortsAreSharedButNotForALoneJob) {
  const Strings options{"--slots", "2", "--share-ports", "true", "--gpus", "GPU-a,GPU-b"};
  const std::string_view steps = R"(steps: [{run: 'echo "> $RUNNER_SLOT $CUDA_VISIBLE_DEVICES"'}])";
  const auto lone = run_job(steps, options);
  EXPECT_EQ(lone.seen(), "1 GPU-a");
  EXPECT_THAT(lone.output, Not(HasSubstr("Ports:")));
  EXPECT_THAT(run_job(concat("strategy: {matrix: {n: [1, 2]}}\n", steps), options).output,
              HasSubstr("Ports: shared with other jobs, because share_ports is set"));
}

TEST_F(SlotSettings, WhatCannotBeSharedOutIsRefusedAtTheStart) {
  const std::vector<std::pair<Strings, std::string>> cases{
      {{"--gpus", "0,1", "--gpus-per-job", "3"}, "gpus_per_job is 3, but gpus lists 2"},
      {{"--gpus", "0,1", "--slots", "3"}, "Set slots to 2, or list more."},
      {{"--gpus", "0,00"}, "GPU 00 is listed twice"},
      {{"--gpus", "all"}, "is neither the number of a GPU nor its UUID"},
      {{"--slot-env", "0:A=b"}, "Slots count from 1."},
      {{"--cpu-limit", "50%"}, "is not a number of processors"},
      {{"--process-limit", "5"}, "Write one such as 4096"}};
  for (auto [arguments, complaint] : cases) {
    arguments.insert(arguments.begin(), "start");
    const auto refused = stoker(arguments);
    EXPECT_EQ(refused.exit_code, 2) << refused.output;
    EXPECT_THAT(refused.output, HasSubstr(complaint));
  }
}

TEST_F(SlotSettings, AStepsCostCountsProcessesThatNobodyWaitsFor) {
  NOT_ON_WINDOWS("fork");
  REQUIRE_TOOL("python3");
  box_.write("spend.py", unindent(R"~(
    import os, sys, time
    food = b"x" * (100 << 20)
    while time.process_time() < 0.3: pass
    os.close(1)
    if sys.argv[1] == "stays": time.sleep(3600))~"));
  // Each cat ends when its writer has spent its share.
  const auto result = run_job(R"~(
    steps:
      - run: for end in stays stays ends; do (python3 "$BOX/spend.py" $end 2>&- &) | cat; done)~");
  const auto& step = result.job()["steps"].items().at(1);
  EXPECT_GE(step["cpu_ms"].to_number(), 800) << result.output;
  EXPECT_GE(step["peak_memory"].to_number(), 200 << 20);
}

}  // namespace
}  // namespace stoker::testing
