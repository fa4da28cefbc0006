#pragma once

#include "agent/queue/github/registering/registrar.hpp"

namespace stoker::queue::github {

// What GitHub itself says of the version that stoker states.
struct Retirement {
  enum class Nearness : std::uint8_t { far_off, soon, past };

  Nearness nearness = Nearness::far_off;  // Of the day on which it gets no more jobs.
  std::string description;
};

Retirement retirement_in(const Value& reply, std::string_view version, WallClock::time_point now);

// One try. The token must be allowed to administer the scope's runners.
Task<Result<Retirement>> ask_for_retirement(const Protocol& protocol, const Scope& scope,
                                            const std::string& personal_token);

}  // namespace stoker::queue::github
