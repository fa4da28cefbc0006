#pragma once

#include "common/http/client.hpp"
#include "common/http/connection.hpp"

// HTTP/1.1 on one connection.
namespace stoker::http {

// `headers` are written as they are. A value with a line ending in it is refused.
Result<std::string> request_head(std::string_view method, std::string_view target,
                                 const StringMap& headers);

struct Received {
  Reply reply;
  bool can_be_reused = false;
};

enum class Expect : std::uint8_t { whole_reply, head_only };

// `anything_came` is set once a byte has.
Task<Result<Received>> read_reply(Connection& connection, const Call& call, Expect expect,
                                  bool& anything_came);

}  // namespace stoker::http
