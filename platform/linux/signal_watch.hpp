#pragma once

#include <boost/asio/signal_set.hpp>

namespace stoker::platform {

// Adds a signal to `signals` so that it arrives even if our parent blocked it, and so that it does
// not make system calls in other libraries fail with EINTR.
void watch_signal(boost::asio::signal_set& signals, int number);

}  // namespace stoker::platform
