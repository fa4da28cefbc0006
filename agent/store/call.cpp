#include "agent/store/call.hpp"

#include <algorithm>

#include "agent/expression/json_text.hpp"

namespace stoker::store {
namespace {

bool may_see(const Grant& grant, const Entry& entry) {
  if (!entry.is_whole) return entry.owner == grant.owner();
  if (entry.repository != grant.repository) return false;
  if (entry.kind == Kind::artifact) return grant.artifacts && entry.scope == grant.run_key;
  return std::ranges::count(grant.cache_refs, entry.scope) > 0;
}

std::string_view twirp_code_for(int status) {
  switch (status) {
    case http::kBadRequest: return "invalid_argument";
    case http::kUnauthorized: return "unauthenticated";
    case http::kForbidden: return "permission_denied";
    case http::kNotFound: return "not_found";
    case http::kConflict: return "already_exists";
    default: return "internal";
  }
}

}  // namespace

Task<Result<Value>> Call::read_json() const {
  STOKER_CO_LET(body, co_await caller.read_all(kLargestMessage));
  auto json = expression::from_json_text(body);
  if (!json || !json->is(Value::Kind::object))
    co_return input_error("the request's body is not a JSON object");
  co_return json;
}

// Azure's client takes the path for an account, a container and a blob. The host is the one that
// the job has reached us by.
std::string Call::link_to(const Entry& entry) const {
  return concat("http://", request.headers.get("Host"), "/", kLinkRoot, "/",
                http::percent_encode(grant().job), "/", entry.id, "?sig=", pass.signature);
}

Entry Call::entry(Kind kind, std::string name, std::string version) const {
  return {.kind = kind,
          .repository = grant().repository,
          .scope = kind == Kind::artifact ? grant().run_key : grant().cache_refs.front(),
          .name = std::move(name),
          .version = std::move(version),
          .run_id = grant().run_id,
          .owner = grant().owner(),
          .content_type = "application/octet-stream"};
}

Task<Catalog::Found> Call::entry_numbered(std::string number) const {
  const auto id = parse_integer(number).value_or(0);
  auto found = co_await storage.ask([&](Catalog& catalog) { return catalog.find(id); });
  if (found && *found && !may_see(grant(), **found)) found->reset();
  co_return found;
}

http::Response json_reply(const Object& body, int status) {
  return {status, "application/json", expression::to_json_text(body)};
}

// Twirp's clients show "msg", and the others "message".
http::Response json_refusal(int status, std::string_view message) {
  return json_reply({{"code", twirp_code_for(status)}, {"msg", message}, {"message", message}},
                    status);
}

Result<std::uint64_t> size_in(const Value& value) {
  if (value.is(Value::Kind::null)) return std::uint64_t{0};  // Protobuf leaves a zero out.
  const auto size = parse_integer(value.to_string()).value_or(-1);
  if (size < 0) return input_error("the size is not a whole number of bytes");
  return static_cast<std::uint64_t>(size);
}

}  // namespace stoker::store
