#pragma once

#include "common/async.hpp"
#include "common/crypto.hpp"
#include "platform/doorbell.hpp"
#include "platform/files.hpp"

// Lets a test and its steps wait for each other. Each opening lets one through, then or later.
namespace stoker::testing {

inline Result<> open_gate_in(const Path& box, EventLoop& loop) {
  STOKER_LET(bell, platform::Doorbell::open(loop, box / "gate.bell"));
  STOKER_TRY(platform::make_directory(box / "tokens" / random_hex(8)));
  bell->ring();
  return success();
}

inline Result<> pass_gate_in(const Path& box, EventLoop& loop) {
  Notifier rung;
  STOKER_TRY(platform::make_directory(box / "tokens"));
  STOKER_LET(bell, platform::Doorbell::open(loop, box / "gate.bell"));
  bell->listen([&] { rung.notify(); });
  while (true) {
    STOKER_LET(tokens, platform::list_directory(box / "tokens"));
    for (const auto& token : tokens) {
      if (platform::rename(token, box / concat("taken-", random_hex(8)))) return success();
    }
    loop.run(rung.wait());
  }
}

}  // namespace stoker::testing
