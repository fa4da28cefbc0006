#include "agent/executor/container/health.hpp"

namespace stoker::executor::containers {
namespace {

using namespace std::chrono_literals;

constexpr Duration kFirstPause = 100ms;
constexpr Duration kLongestPause = 1s;

bool has_check(const Value& facts) {
  const auto& test = facts["Config"]["Healthcheck"]["Test"].items();
  return !test.empty() && test.front().to_string() != "NONE";
}

// How long the check's own schedule gives a service, with the engines' defaults.
Duration allowance_of(const Value& facts) {
  const auto& check = facts["Config"]["Healthcheck"];
  const auto or_else = [&](std::string_view key, double usual) {
    return check[key].truthy() ? check[key].to_number() : usual;
  };
  const auto nanoseconds =
      or_else("StartPeriod", 0) + or_else("Interval", 30e9) * or_else("Retries", 3);
  return from_minutes(nanoseconds / 60e9);
}

std::string last_words_of(const Value& health) {
  const auto& checks = health["Log"].items();
  if (checks.empty()) return {};
  const auto output = checks.back()["Output"].to_string();
  return concat(": its health check ended with exit code ", checks.back()["ExitCode"].to_string(),
                trim(output).empty() ? "" : " and said: ", trim(output));
}

}  // namespace

// Without systemd, Podman runs no check by itself. So stoker runs them, more often than they are
// due, and gives up only when the schedule would have.
Task<Result<Value>> wait_until_healthy(const Engine& engine, std::string container,
                                       Deadline deadline, Duration limit, StopToken& stop) {
  const auto began = Clock::now();
  const Engine::Call check{.arguments = words("healthcheck", "run", container), .stop = &stop};
  for (auto pause = kFirstPause; !stop.stop_requested();
       pause = std::min(2 * pause, kLongestPause)) {
    if (engine.is_podman()) static_cast<void>(co_await engine.perform(check));
    const auto facts = co_await engine.inspect("container", container);
    if (!facts) co_return machine_error("has gone: " + facts.error().message);
    const auto& state = (*facts)["State"];
    const auto& health = state["Health"];
    const auto status = health["Status"].to_string();

    if (!state["Running"].truthy() && (has_check(*facts) || state["ExitCode"].truthy()))
      co_return machine_error("has ended with exit code " + state["ExitCode"].to_string());
    if (!has_check(*facts) || status == "healthy") co_return *facts;
    if (status == "unhealthy" &&
        (!engine.is_podman() || Clock::now() - began >= allowance_of(*facts)))
      co_return machine_error("is unhealthy" + last_words_of(health));
    if (Clock::now() >= deadline) {
      co_return machine_error(
          concat("is not healthy after ", format_duration(limit), last_words_of(health)),
          "The runner's setting container_start_timeout gives the limit.");
    }
    co_await stop.wait(std::min(deadline, after(pause)));
  }
  co_return machine_error("was not waited for");
}

}  // namespace stoker::executor::containers
