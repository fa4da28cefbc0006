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
    std::uint16_t port = 0;  // The free one that was taken last, if any.
    std::string token;
  };

  // `host` is a name by which others may reach the daemon, or empty. A file that cannot be used is
  // warned of and left as it is, and the address then lasts only as long as this daemon.
  PageAddress(const Path& directory, std::string host);

  [[nodiscard]] std::uint16_t earlier_port() const { return lasting_.port; }
  // Once the daemon listens. A port that a setting names is not remembered.
  void settle(std::uint16_t port, bool is_from_setting);
  // If the new token cannot be stored, the old one stays.
  Result<> renew();

  [[nodiscard]] const std::string& host() const { return host_; }
  [[nodiscard]] std::string path() const;
  [[nodiscard]] std::string url() const;

 private:
  enum class Stored : std::uint8_t { nothing, usable, unusable };

  Path file_;
  std::string host_;
  Lasting lasting_;
  Stored stored_ = Stored::nothing;
  std::uint16_t port_ = 0;
};

}  // namespace stoker::daemon
