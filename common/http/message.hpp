#pragma once

#include <string>

#include "common/ordered_map.hpp"

namespace stoker::http {

struct Request {
  std::string method;
  std::string target;  // Path and query.
  StringMap headers;
  std::string body;
};

struct Response {
  int status = 0;
  std::string content_type;
  std::string body;
  StringMap headers;  // Besides the type and the length.
};

inline constexpr int kOk = 200;
inline constexpr int kCreated = 201;
inline constexpr int kNoContent = 204;
inline constexpr int kBadRequest = 400;
inline constexpr int kUnauthorized = 401;
inline constexpr int kForbidden = 403;
inline constexpr int kNotFound = 404;
inline constexpr int kProxyUnauthorized = 407;
inline constexpr int kRequestTimeout = 408;
inline constexpr int kConflict = 409;
inline constexpr int kPreconditionFailed = 412;
inline constexpr int kPayloadTooLarge = 413;
inline constexpr int kTooManyRequests = 429;
inline constexpr int kInternalError = 500;
inline constexpr int kNotImplemented = 501;

}  // namespace stoker::http
