#pragma once

#include <map>
#include <memory>

#include "agent/store/grant.hpp"
#include "common/async/off_loop.hpp"
#include "common/result.hpp"
#include "platform/path.hpp"

namespace stoker::store {

// A grant and the secrets that prove it.
struct Pass {
  Grant grant;
  std::string token;
  std::string secret;     // The part of the token that counts. Empty if that is a server's.
  std::string signature;  // For links to content, which clients fetch without the token.
};

// The passes of the jobs that are running. Their secrets and the port that they lead to are kept in
// a file, because a job outlives its daemon.
class Keyring {
 public:
  // With an empty path, nothing is kept.
  static Result<Keyring> open(Path file);

  // The port that was last saved, or 0.
  [[nodiscard]] std::uint16_t port() const { return port_; }
  // A job that had a pass before a restart gets the same one. Actions know only one token, so a
  // job that has one from its server keeps that.
  const Pass& issue(Grant grant, std::uint16_t port, std::string_view server_token);
  void withdraw(const std::string& job);
  // Writes the file, unless it is up to date.
  Task<Result<>> save();

  // Each is null if there is none.
  [[nodiscard]] const Pass* of_job(const std::string& job) const;
  [[nodiscard]] const Pass* with_token(std::string_view token) const;

 private:
  Path file_;
  std::uint16_t port_ = 0;
  StringMap secrets_;  // By owner.
  std::map<std::string, Pass> passes_;
  std::string written_;
  std::unique_ptr<Strand> disk_ = std::make_unique<Strand>();
};

}  // namespace stoker::store
