#pragma once

#include <cstdint>
#include <functional>

#include "common/async.hpp"
#include "common/http/message.hpp"
#include "common/result.hpp"

namespace stoker::http {

// Takes a reply's body as it arrives. An error ends the exchange.
using BodySink = std::function<Result<>(std::string_view)>;

// One exchange with a server on 127.0.0.1. With a sink, the body of a 200 reply goes there, and
// may take any time. All else has a deadline.
Task<Result<Response>> send_to_loopback(std::uint16_t port, const Request& request,
                                        const BodySink& sink);

}  // namespace stoker::http
