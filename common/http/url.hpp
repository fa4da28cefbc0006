#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "common/ordered_map.hpp"
#include "common/result.hpp"

namespace stoker::http {

// The path and query stay byte for byte as they were given, because a signature may cover them.
// Only spaces, control characters and what is not ASCII are escaped.
struct Url {
  std::string scheme;       // http, https, ws or wss.
  std::string credentials;  // "user:password", decoded.
  std::string host;         // In lower case. An IPv6 address has no brackets.
  std::uint16_t port = 0;
  std::string target;  // Path and query.

  // An error never repeats the text, which may hold a password or a signature.
  static Result<Url> parse(std::string_view text);

  [[nodiscard]] bool is_secure() const { return scheme == "https" || scheme == "wss"; }
  [[nodiscard]] std::string host_and_port() const;
  // Without a port that is the scheme's own.
  [[nodiscard]] std::string authority() const;
  // "scheme://authority", which is safe to show.
  [[nodiscard]] std::string origin() const;
  // Where a Location header leads from here.
  [[nodiscard]] Result<Url> follow(std::string_view location) const;
};

// With exactly one slash between the two.
std::string below(std::string_view base, std::string_view path);

// All but letters, digits and -._~
std::string percent_encode(std::string_view text);
std::string percent_decode(std::string_view text);

// A request's target, decoded.
struct Target {
  Strings segments;  // Of the path, without the empty ones.
  StringMap query;

  static Target parse(std::string_view text);
};

}  // namespace stoker::http
