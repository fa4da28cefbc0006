#pragma once

#include "agent/expression/value.hpp"
#include "common/http/client.hpp"

// JSON as servers speak it. A Value suits that: it finds keys in any case, and gives null for what
// is missing.
namespace stoker::wire {

// A whole number that a double cannot hold becomes its digits, as a string.
Result<Value> read(std::string_view text);
// Members that are null are left out.
std::string write(const Value& value);

// True, or "true" in any case.
bool is_true(const Value& value);
// A number, or its digits. 0 for anything else.
std::int64_t integer(const Value& value);

// `token` is a bearer token, if it is not empty. A null body is none.
http::Call call(std::string method, std::string url, std::string_view token,
                const Value& body = {});

// Null unless there is a reply that holds JSON.
Value body_of(const Result<http::Reply>& outcome);
// 0 if there is no reply.
int status_of(const Result<http::Reply>& outcome);
// For an outcome that is no success: the server's own words, its status, and the request's id.
Error failure_of(const Result<http::Reply>& outcome);

}  // namespace stoker::wire
