#pragma once

#include <cstdint>
#include <string>

#include "common/result.hpp"
#include "platform/path.hpp"

namespace stoker::daemon {

// Where the page is. It outlasts the daemon, so that links and open pages go on working. Its path
// holds a token of its own, which cannot submit or drain, because browsers remember addresses.
class PageAddress {
 public:
  // What is stored.
  struct Lasting {
    std::uint16_t port = 0;  // The one that was served last, if any.
    std::string token;
  };

  // `host` is a name by which others may reach the daemon, or empty. A file that cannot be used is
  // warned of and left as it is, and the address then lasts only as long as this daemon.
  PageAddress(const Path& directory, std::string host);

  [[nodiscard]] std::uint16_t earlier_port() const { return lasting_.port; }
  // Once the daemon listens. On another port the token is new too: whoever has the old port gets
  // what the old address sends, and could pass it on.
  void settle(std::uint16_t port);
  // If the new token cannot be stored, the old one stays.
  Result<> renew();

  [[nodiscard]] const std::string& host() const { return host_; }
  [[nodiscard]] std::string path() const;
  [[nodiscard]] std::string url() const;

  // An open page sends a pass in place of the token, because the next to listen on the port may not
  // be a daemon. It is made of the token and this salt, which is public and new at each start.
  [[nodiscard]] const std::string& salt() const { return salt_; }
  [[nodiscard]] std::string path_with_pass() const;

 private:
  Path file_;
  std::string host_;
  Lasting lasting_;
  bool is_file_unusable_ = false;
  std::string salt_;
};

}  // namespace stoker::daemon
