#pragma once

namespace stoker::platform {

// Acts as one Ctrl-C on every StopSignals, or else on the next that is made. Any thread may call
// it.
void request_stop();

// Call again after each change of console, which resets the handlers. From then on Ctrl-C and
// Ctrl-Break are taken to be our own, meant for a step.
void ignore_console_keys();

}  // namespace stoker::platform
