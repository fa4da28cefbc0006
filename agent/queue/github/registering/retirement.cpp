#include "agent/queue/github/registering/retirement.hpp"

#include "agent/queue/github/runner_version.hpp"

namespace stoker::queue::github {

Retirement retirement_in(const Value& reply, std::string_view version, WallClock::time_point now) {
  constexpr std::chrono::days kNotice{30};
  const auto day_in = [&](std::string_view key) {
    const auto text = reply[key].to_string();
    return start_of_day(text) ? text.substr(0, text.find('T')) : std::string();
  };
  const auto jobs_end = day_in("runtime_deprecates_at");
  const auto registration_end = day_in("registration_deprecates_at");
  Retirement retirement{
      .description = concat(
          jobs_end.empty()
              ? concat("GitHub has set no date for retiring runner version ", version)
              : concat("GitHub gives runner version ", version, " no jobs from ", jobs_end),
          registration_end.empty() ? "" : concat(", and registers none from ", registration_end))};
  if (const auto end = start_of_day(jobs_end); end && *end - now <= kNotice) {
    const bool is_past = *end + std::chrono::days(1) <= now;
    retirement.nearness = is_past ? Retirement::Nearness::past : Retirement::Nearness::soon;
  }
  return retirement;
}

Task<Result<Retirement>> ask_for_retirement(const Protocol& protocol, const Scope& scope,
                                            const std::string& personal_token) {
  const auto path = concat(scope.path, "/actions/runners/deprecations/", protocol.version());
  auto call = protocol.call("GET", http::below(scope.api, path), personal_token);
  call.limit = std::chrono::seconds(15);
  const auto reply = co_await protocol.client().send(call);
  const auto body = wire::body_of(reply);
  if (reply && reply->ok() && body["runner_version"].truthy())
    co_return retirement_in(body, protocol.version(), WallClock::now());
  co_return wire::failure_of(reply).during(
      concat("cannot learn when GitHub retires runner version ", protocol.version()));
}

}  // namespace stoker::queue::github
