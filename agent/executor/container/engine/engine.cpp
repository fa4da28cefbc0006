#include "agent/executor/container/engine/engine.hpp"

#include <ranges>

#include "agent/expression/json_text.hpp"
#include "agent/journal/line_splitter.hpp"
#include "platform/system.hpp"

namespace stoker::executor::containers {
namespace {

using namespace std::chrono_literals;
using platform::Stream;

constexpr Duration kGreetingLimit = 30s;
constexpr std::size_t kMostKept = std::size_t{4} * 1024 * 1024;

// Keeps the end of each stream, and logs its lines. They are never taken for commands.
class Transcript {
 public:
  explicit Transcript(Log* log) : log_(log) {}

  void feed(Stream which, std::string_view bytes) {
    auto& stream = streams_.at(static_cast<std::size_t>(which));
    if (stream.text.size() > kMostKept) stream.text.erase(0, kMostKept / 2);
    stream.text += bytes;
    if (log_ == nullptr) return;
    stream.splitter.feed(bytes, [&](const auto& line) { log_->output(line, stream.hidden); });
  }

  void finish() {
    for (auto& stream : streams_)
      stream.splitter.finish([&](const auto& line) { log_->output(line, stream.hidden); });
  }

  [[nodiscard]] std::string output() const { return std::string(trim(streams_[0].text)); }

  // The last line that is neither a hint nor one of Podman's warnings.
  [[nodiscard]] std::string complaint() const {
    for (const auto& stream : std::views::reverse(streams_)) {
      const auto lines = split_lines(stream.text);
      for (const auto line : std::views::reverse(lines)) {
        if (!trim(line).empty() && !contains(line, " --help'") && !line.starts_with("Usage:") &&
            !line.starts_with("time=\""))
          return std::string(trim(line));
      }
    }
    return {};
  }

 private:
  struct StreamState {
    std::string text;
    journal::LineSplitter splitter;
    std::size_t hidden = 0;
  };

  Log* log_;
  std::array<StreamState, 2> streams_;
};

}  // namespace

Task<Result<Engine>> Engine::find(EventLoop& loop, EngineClient& client, std::string wanted) {
  if (platform::system().is_windows()) {
    co_return input_error("Job containers, services and Docker actions need Linux",
                          "Run this job on a Linux runner.");
  }
  const auto names = wanted.empty() ? words("docker", "podman") : words(wanted);
  const Call greeting{.arguments = {"version"}, .limit = kGreetingLimit};
  Strings troubles;
  for (const auto& name : names) {
    const auto program = co_await client.find(name);
    if (!program) {
      troubles.push_back(name + " is not on PATH");
      continue;
    }
    Engine engine(loop, client, *program);
    const auto answer = co_await engine.perform(greeting);
    if (answer) {
      // Podman may be installed under the name docker.
      engine.is_podman_ = contains(answer->substr(0, answer->find('\n')), "Podman");
      co_return engine;
    }
    troubles.push_back(concat(program->string(), " says: ", answer.error().message));
  }
  co_return machine_error(
      concat("There is no container engine to use: ", join(troubles, "; ")),
      "Install and start Docker or Podman, and let the runner's account use it.");
}

Task<Result<std::string>> Engine::perform(const Call& call) const {
  Transcript transcript(call.log);
  const platform::OutputHandler feed = std::bind_front(&Transcript::feed, &transcript);
  const EngineClient::Call request{program_, call.arguments, call.variables, call.limit};
  StopToken stop(call.stop);
  STOKER_CO_LET(ended, co_await client_->run(request, feed, stop));
  transcript.finish();
  const auto exit_code = ended.code;
  if (exit_code == 0) co_return transcript.output();
  if (stop.stop_requested()) co_return was_stopped();

  const auto name = concat('"', program_.filename().string(), " ", call.arguments.front(), '"');
  if (!exit_code) co_return machine_error(concat(name, " took over ", format_duration(call.limit)));
  const auto complaint = transcript.complaint();
  co_return machine_error(complaint.empty() ? concat(name, " ended with exit code ", *exit_code)
                                            : complaint);
}

Task<Result<std::string>> Engine::ask(Strings arguments) const {
  const Call call{std::move(arguments)};
  co_return co_await perform(call);
}

Task<Result<Value>> Engine::inspect(std::string kind, std::string name) const {
  STOKER_CO_LET(text, co_await ask(words(kind, "inspect", name)));
  const auto list = expression::from_json_text(text);
  if (list && !list->items().empty()) co_return list->items().front();
  co_return machine_error(concat("The engine's account of the ", kind, " ", name, " is not JSON"));
}

Task<Result<std::string>> Engine::address() const {
  return ask(is_podman_ ? words("info", "--format={{.Host.RemoteSocket.Path}}")
                        : words("context", "inspect", "--format={{.Endpoints.docker.Host}}"));
}

}  // namespace stoker::executor::containers
