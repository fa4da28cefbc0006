#pragma once

#include "agent/store/job_secrets.hpp"
#include "agent/store/keyring.hpp"
#include "agent/store/storage.hpp"
#include "common/http/url.hpp"

// What the protocols of the service share.
namespace stoker::store {

inline constexpr std::size_t kLargestMessage = std::size_t{64} * 1024;

// A request from a job whose pass is good.
struct Call {
  const http::Request& request;
  http::Caller& caller;
  http::Target target;
  Pass pass;
  Storage& storage;
  JobSecrets secrets;

  [[nodiscard]] const Grant& grant() const { return pass.grant; }
  [[nodiscard]] Task<Result<Value>> read_json() const;
  // Where this job uploads or downloads the entry's content.
  [[nodiscard]] std::string link_to(const Entry& entry) const;
  // An entry of this job's making.
  [[nodiscard]] Entry entry(Kind kind, std::string name, std::string version = {}) const;
  // The entry with this number, if the job is uploading it or may read it.
  [[nodiscard]] Task<Catalog::Found> entry_numbered(std::string number) const;
};

// An error becomes status 400 if it is the client's fault, and else 500, which clients retry.
using Reply = Task<Result<http::Response>>;

http::Response json_reply(const Object& body, int status = http::kOk);
http::Response json_refusal(int status, std::string_view message);
// JSON has 64-bit numbers as text.
Result<std::uint64_t> size_in(const Value& value);

inline constexpr std::string_view kLinkRoot = "content";

// The results service's ArtifactService, by the name of the method.
Reply serve_artifacts(const Call& call, std::string method);
// Its CacheService.
Reply serve_caches(const Call& call, std::string method);
// The REST protocol before that, which clients use wherever the server is not github.com.
Reply serve_rest_caches(const Call& call);
// As much of Azure's block blobs as the clients use.
Reply serve_content(const Call& call);
http::Response content_refusal(int status, std::string_view message);

}  // namespace stoker::store
