#include <algorithm>

#include "agent/store/call.hpp"
#include "common/dates.hpp"
#include "common/text/unicode.hpp"

namespace stoker::store {
namespace {

constexpr std::size_t kLongestName = 255;
constexpr std::size_t kSecondsLength = 19;  // Of a timestamp, up to its fraction.

bool is_control(unsigned char c) {
  return c < ' ' || c == 0x7F;
}

// Whoever downloads an artifact makes a file or folder of its name.
Result<> check_name(std::string_view name) {
  if (!name.empty() && name.size() <= kLongestName && name != "." && name != ".." &&
      name.find_first_of("\"*/:<>?\\|") == std::string_view::npos &&
      std::ranges::none_of(name, is_control))
    return success();
  return input_error("an artifact's name must be one that a file could have",
                     concat("Use up to ", kLongestName, " bytes, and none of \"*/:<>?\\|."));
}

Result<std::string> expiry_in(const Value& request) {
  const auto text = request["expires_at"].to_string();
  if (text.empty()) return text;
  const auto time = parse_rfc3339(text);
  if (!time) return input_error("expires_at is not a time such as 2026-01-02T03:04:05Z");
  TimestampFormatter formatter;
  return std::string(formatter.format(*time));
}

http::Response name_is_taken() {
  return json_refusal(http::kConflict, "this run already has an artifact with this name");
}

Task<Result<std::vector<Entry>>> matching(const Call& call, std::string name, std::string id) {
  STOKER_CO_LET(entries, co_await call.storage.ask([&](Catalog& catalog) {
    return catalog.artifacts(call.grant().run_key);
  }));
  std::erase_if(entries, [&](const Entry& entry) {
    return (!name.empty() && entry.name != name) || (!id.empty() && concat(entry.id) != id);
  });
  co_return std::move(entries);
}

Reply create(const Call& call, const Value& request) {
  auto wanted = call.entry(Kind::artifact, request["name"].to_string());
  STOKER_CO_TRY(check_name(wanted.name));
  STOKER_CO_LET(expiry, expiry_in(request));
  wanted.expires_at = expiry;
  const auto type = request["mime_type"].to_string();
  if (std::ranges::any_of(type, is_control)) co_return input_error("mime_type is not a type");
  wanted.content_type = type.empty() ? Entry::kZipType : type;
  STOKER_CO_LET(
      upload, co_await call.storage.ask([&](Catalog& catalog) { return catalog.reserve(wanted); }));
  if (!upload) co_return name_is_taken();
  co_return json_reply({{"ok", true}, {"signed_upload_url", call.link_to(*upload)}});
}

Reply finalize(const Call& call, const Value& request) {
  const auto wanted = call.entry(Kind::artifact, request["name"].to_string());
  STOKER_CO_LET(size, size_in(request["size"]));
  STOKER_CO_LET(upload, co_await call.storage.ask(
                            [&](Catalog& catalog) { return catalog.upload_of(wanted); }));
  if (!upload) co_return json_refusal(http::kNotFound, "this job is uploading no such artifact");
  STOKER_CO_LET(masked, co_await off_loop([&] { return call.secrets.masked(wanted.name); }));
  if (masked != to_valid_utf8(wanted.name)) upload->masked_name = masked;
  const Storage::Claim claim{size, request["hash"].to_string()};
  STOKER_CO_LET(whole, co_await call.storage.finish(*upload, claim));
  if (!whole) co_return name_is_taken();
  co_return json_reply({{"ok", true}, {"artifact_id", concat(whole->id)}});
}

Reply list(const Call& call, const Value& request) {
  STOKER_CO_LET(entries, co_await matching(call, request["name_filter"].to_string(),
                                           request["id_filter"].to_string()));
  Array artifacts;
  for (const auto& entry : entries) {
    artifacts.emplace_back(
        Object{{"workflow_run_backend_id", entry.scope},
               {"workflow_job_run_backend_id", entry.owner.substr(entry.owner.rfind('/') + 1)},
               {"database_id", concat(entry.id)},
               {"name", entry.name},
               {"size", concat(entry.size)},
               {"created_at", concat(entry.created_at.substr(0, kSecondsLength), "Z")},
               {"digest", entry.digest}});
  }
  co_return json_reply({{"artifacts", std::move(artifacts)}});
}

Reply link_or_delete(const Call& call, const Value& request, bool deletes) {
  const auto name = request["name"].to_string();
  STOKER_CO_TRY(check_name(name));
  STOKER_CO_LET(entries, co_await matching(call, name, ""));
  if (entries.empty()) co_return json_refusal(http::kNotFound, "this run has no such artifact");
  const auto& entry = entries.back();
  if (!deletes) co_return json_reply({{"signed_url", call.link_to(entry)}});
  STOKER_CO_TRY(
      co_await call.storage.ask([&](Catalog& catalog) { return catalog.remove(entry.id); }));
  co_return json_reply({{"ok", true}, {"artifact_id", concat(entry.id)}});
}

}  // namespace

Reply serve_artifacts(const Call& call, std::string method) {
  STOKER_CO_LET(request, co_await call.read_json());
  if (!call.grant().artifacts ||
      request["workflow_run_backend_id"].to_string() != call.grant().run_key)
    co_return json_refusal(http::kForbidden, "the token does not open that run's artifacts");
  if (method == "CreateArtifact") co_return co_await create(call, request);
  if (method == "FinalizeArtifact") co_return co_await finalize(call, request);
  if (method == "ListArtifacts") co_return co_await list(call, request);
  if (method == "GetSignedArtifactURL") co_return co_await link_or_delete(call, request, false);
  if (method == "DeleteArtifact") co_return co_await link_or_delete(call, request, true);
  co_return json_refusal(http::kNotFound, concat("there is no method ", method));
}

}  // namespace stoker::store
