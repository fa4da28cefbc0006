#include "agent/queue/gitea/summaries.hpp"

#include "agent/wire/wire.hpp"
#include "common/crypto/crypto.hpp"

namespace stoker::queue::gitea {

// The job's number is nowhere but in the token's scope, "Actions.Results:RUN:JOB".
std::optional<SummaryService> SummaryService::of(const Value& task, std::string_view server_url) {
  const auto token = task["context"]["gitea_runtime_token"].to_string();
  const auto parts = split(token, '.');
  if (parts.size() != 3) return std::nullopt;
  const auto json = from_base64(replace_all(replace_all(parts[1], "-", "+"), "_", "/"));
  const auto claims = wire::read(json.value_or(""));
  const auto scopes = claims ? (*claims)["scp"].to_string() : "";
  for (const auto scope : split(scopes, ' ')) {
    const auto ids = split(scope, ':');
    if (ids.size() != 3 || ids[0] != "Actions.Results") continue;
    return SummaryService{
        concat(server_url, "/api/actions_pipeline/_apis/pipelines/workflows/",
               http::percent_encode(ids[1]), "/jobs/", http::percent_encode(ids[2]), "/steps/"),
        token};
  }
  return std::nullopt;
}

http::Call SummaryService::upload(std::size_t step, std::string_view markdown) const {
  auto call = wire::call("PUT", concat(steps_url, step, "/summary"), token);
  call.headers.set("Content-Type", "text/markdown; charset=utf-8");
  call.body = markdown;
  call.limit = std::chrono::seconds(15);
  return call;
}

}  // namespace stoker::queue::gitea
