#include "agent/store/keyring.hpp"

#include "common/crypto/crypto.hpp"
#include "common/json.hpp"
#include "common/log.hpp"
#include "platform/files.hpp"
#include "platform/secrets.hpp"

namespace stoker::store {
namespace {

constexpr int kFormat = 1;
constexpr std::size_t kLargestFile = std::size_t{4} * 1024 * 1024;
constexpr std::size_t kSecretBytes = 24;  // For the token, and as many for the signature.

struct Saved {
  std::uint16_t port = 0;
  StringMap secrets;
};
STOKER_JSON_FIELDS(Saved, port, secrets)

std::string token_part(const Json& json) {
  return to_base64_url(dump_json(json));
}

// Clients read their run and job from the token as from a JWT, without checking it. The service
// reads nothing from it, so a random secret stands where the signature would.
std::string token_for(const Grant& grant, std::string_view secret) {
  return concat(token_part({{"typ", "JWT"}, {"alg", "HS256"}}), ".",
                token_part({{"scp", concat("Actions.Results:", grant.run_key, ":", grant.job)}}),
                ".", secret);
}

}  // namespace

Result<Keyring> Keyring::open(Path file) {
  Keyring keyring;
  keyring.file_ = std::move(file);
  if (keyring.file_.empty() || !platform::path_exists(keyring.file_)) return keyring;
  STOKER_LET(sealed, platform::read_file(keyring.file_, kLargestFile));
  const auto text = platform::unseal_secret(sealed);
  const auto json = text ? parse_json(*text) : text.error();
  if (!json) {
    // It is not synced, because no job outlives a power cut.
    log::warn(concat("Replacing ", keyring.file_.string(), ", which is damaged"));
    return keyring;
  }
  auto saved = decode_versioned<Saved>(*text, kFormat);
  if (!saved) return saved.error().during(concat("cannot use ", keyring.file_.string()));
  keyring.port_ = saved->port;
  keyring.secrets_ = std::move(saved->secrets);
  return keyring;
}

Result<> Keyring::save() const {
  if (file_.empty()) return success();
  STOKER_LET(sealed, platform::seal_secret(encode_versioned(Saved{port_, secrets_}, kFormat)));
  STOKER_TRY(platform::make_private_directory(file_.parent_path()));
  return platform::replace_private_file(file_, sealed, platform::Durability::cached);
}

Result<Pass> Keyring::issue(Grant grant, std::uint16_t port, std::string_view server_token) {
  const auto owner = grant.owner();
  port_ = port;
  if (secrets_.get(owner).size() != 4 * kSecretBytes)
    secrets_.set(owner, random_hex(2 * kSecretBytes));
  const auto& secrets = secrets_.get(owner);
  auto& pass = passes_[grant.job];
  pass.token =
      server_token.empty() ? token_for(grant, secrets.substr(0, secrets.size() / 2)) : server_token;
  pass.signature = secrets.substr(secrets.size() / 2);
  pass.grant = std::move(grant);
  STOKER_TRY(save());
  return pass;
}

// By the time that a job ends, all that were adopted have been issued their passes again.
Result<> Keyring::withdraw(const std::string& job) {
  passes_.erase(job);
  StringMap in_use;
  for (const auto& [other, pass] : passes_)
    in_use.set(pass.grant.owner(), secrets_.get(pass.grant.owner()));
  secrets_ = std::move(in_use);
  return save();
}

const Pass* Keyring::of_job(const std::string& job) const {
  const auto found = passes_.find(job);
  return found == passes_.end() ? nullptr : &found->second;
}

const Pass* Keyring::with_token(std::string_view token) const {
  for (const auto& [job, pass] : passes_) {
    if (secrets_equal(token, pass.token)) return &pass;
  }
  return nullptr;
}

Strings Keyring::run_keys() const {
  Strings keys;
  for (const auto& [job, pass] : passes_) keys.push_back(pass.grant.run_key);
  return keys;
}

}  // namespace stoker::store
