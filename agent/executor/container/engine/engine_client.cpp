#include "agent/executor/container/engine/engine_client.hpp"

#include "agent/executor/attached.hpp"
#include "platform/files.hpp"
#include "platform/programs.hpp"

namespace stoker::executor::containers {
namespace {

// For a client to undo what it has begun, such as a build's container.
constexpr Duration kStopGrace = std::chrono::seconds(2);

class DirectClient final : public EngineClient {
 public:
  DirectClient(EventLoop& loop, Environment runners) : loop_(loop), runners_(std::move(runners)) {}

  Task<std::optional<Path>> find(std::string name) override {
    co_return platform::find_program(name, runners_.search_path());
  }

  Task<Result<>> prepare_source(Path source, bool is_socket) override {
    if (is_socket) {
      if (source.is_absolute() && platform::path_exists(source)) co_return success();
      co_return machine_error(concat("the engine has no socket to share at ", source.string()),
                              "Start Podman's socket, or turn container_socket off.");
    }
    if (platform::is_link(source) || platform::resolve(source) != source) {
      co_return input_error(concat("the volume ", source.string(), " leads through a link"),
                            "Name the folder by its real path.");
    }
    // Docker would make it root's, and Podman would refuse.
    if (!platform::path_exists(source)) static_cast<void>(platform::make_directory(source));
    co_return success();
  }

  // Only the client itself is waited for. Podman leaves helpers that hold its pipes.
  Task<Result<Exit>> run(const Call& call, const platform::OutputHandler& on_output,
                         StopToken& stop) override {
    if (stop.stop_requested()) co_return Exit();
    platform::Command command{call.program, call.arguments, "/", runners_};
    command.environment.set_all(call.variables);
    command.user = call.user;
    if (call.user != nullptr) co_return co_await run_attached(loop_, command, on_output, stop);
    Notifier changed;
    const StopCallback wake(&stop, [&] { changed.notify(); });
    STOKER_CO_LET(tree, platform::ProcessTree::start(loop_, command, on_output, changed));
    auto deadline = deadline_for(call.limit);
    while (!tree->exit_code() && !stop.stop_requested() && Clock::now() < deadline)
      co_await changed.wait(deadline);

    const auto code = tree->exit_code();
    constexpr std::array kUrgencies{platform::Urgency::terminate, platform::Urgency::kill};
    for (const auto urgency : kUrgencies) {
      if (!tree->exit_code()) tree->signal(urgency);
      deadline = after(kStopGrace);
      while (!tree->exit_code() && Clock::now() < deadline) co_await changed.wait(deadline);
    }
    tree->drain_output();
    co_return Exit{code, tree->usage()};
  }

 private:
  EventLoop& loop_;
  Environment runners_;
};

}  // namespace

std::unique_ptr<EngineClient> make_engine_client(EventLoop& loop, Environment runners) {
  return std::make_unique<DirectClient>(loop, std::move(runners));
}

}  // namespace stoker::executor::containers
