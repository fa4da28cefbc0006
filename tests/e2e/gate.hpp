#pragma once

#include "common/async/task.hpp"
#include "common/crypto/crypto.hpp"
#include "common/text/text.hpp"
#include "platform/doorbell.hpp"
#include "platform/files.hpp"

// Lets a test and its steps wait for each other. Each opening lets one through, then or later.
namespace stoker::testing {

inline Result<> ring_at_gate(const Path& box, EventLoop& loop) {
  STOKER_LET(bell, platform::Doorbell::open(loop, box / "out" / "gate.bell"));
  bell->ring();
  return success();
}

inline Result<> open_gate_in(const Path& box, EventLoop& loop) {
  STOKER_TRY(platform::make_directory(box / "out" / "tokens" / random_hex(8)));
  return ring_at_gate(box, loop);
}

inline Result<> take_gate_token(const Path& box, EventLoop& loop) {
  Notifier rung;
  STOKER_TRY(platform::make_directory(box / "out" / "tokens"));
  STOKER_LET(bell, platform::Doorbell::open(loop, box / "out" / "gate.bell"));
  bell->listen([&] { rung.notify(); });
  while (true) {
    STOKER_LET(tokens, platform::list_directory(box / "out" / "tokens"));
    for (const auto& token : tokens) {
      if (platform::rename(token, box / "out" / concat("taken-", random_hex(8)))) return success();
    }
    loop.run(rung.wait());
  }
}

// One who waits may hear the rings that were meant for others too, so it rings again as it leaves.
inline Result<> pass_gate_in(const Path& box, EventLoop& loop) {
  STOKER_TRY(take_gate_token(box, loop));
  return ring_at_gate(box, loop);
}

}  // namespace stoker::testing
